#include "common/mask/masker.hpp"

#include <fmt/core.h>

#include <optional>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "common/base/units.hpp"
#include "common/mask/raw_text.hpp"
#include "common/mask/redactor.hpp"
#include "common/mask/secret_finder.hpp"
#include "common/mask/shape_finder.hpp"
#include "common/mask/visible_text.hpp"

namespace sandglass {

using namespace mask;

namespace {

constexpr ByteSize longest_secret = 64_KiB;
// Each finder copies a block, so this bounds their memory and keeps it in the cache.
constexpr std::size_t block_size = 32768;

}  // namespace

class SecretSet {
 public:
  explicit SecretSet(Forms forms)
      : exact(std::move(forms.exact), Escapes::ignore),
        loose(std::move(forms.loose), Escapes::undo, std::move(forms.rewrapped)),
        swallowed(std::move(forms.swallowed), Escapes::ignore) {}

  NeedleIndex exact;
  NeedleIndex loose;
  NeedleIndex swallowed;
};

void check_secret(std::string_view name, std::string_view value) {
  if (trim(value).size() < shortest_secret) {
    throw Error(Code::invalid_argument,
                fmt::format("secret {} has fewer than {} bytes, so it cannot be hidden; use a longer value",
                            printable(name), shortest_secret));
  }
  if (value.size() > longest_secret.bytes) {
    throw Error(Code::invalid_argument, fmt::format("secret {} is larger than {}; declare only the part that is secret",
                                                    printable(name), to_text(longest_secret)));
  }
}

std::shared_ptr<const SecretSet> compile_secrets(std::span<const std::string> values) {
  Forms forms;
  for (const std::string& value : values) add_forms(value, forms);
  return std::make_shared<const SecretSet>(std::move(forms));
}

struct Masker::State {
  std::shared_ptr<const SecretSet> secrets;
  Shapes shapes;
  // Each is made when it first has something to look for.
  struct Finders {
    std::optional<SecretFinder<RawText>> exact;
    std::optional<SecretFinder<VisibleText>> loose;
    std::optional<SecretFinder<RawText, &NeedleIndex::search_colour_codes>> swallowed;
    std::optional<ShapeFinder> shapes;
  } finders;
  Findings findings;
  Redactor redactor;

  void find(std::string_view block, Offset start, Stream stream) {
    const auto made = [&](auto& finder) -> auto& { return finder ? *finder : finder.emplace(start); };
    const auto search = [&](auto& finder, const NeedleIndex& index) {
      if (finder || !index.empty()) made(finder).find(index, block, stream, findings);
    };
    findings.settled = findings.settled_for_echo = start + block.size();
    search(finders.exact, secrets->exact);
    search(finders.loose, secrets->loose);
    search(finders.swallowed, secrets->swallowed);
    if (shapes == Shapes::mask) made(finders.shapes).find(block, stream, findings);
  }
};

Masker::Masker(std::shared_ptr<const SecretSet> secrets, Shapes shapes)
    : state_(new State{std::move(secrets), shapes}) {}
Masker::Masker(Masker&& other) noexcept = default;
Masker& Masker::operator=(Masker&& other) noexcept = default;
Masker::~Masker() = default;

std::string_view Masker::feed(std::string_view input) {
  for (std::size_t at = 0; at < input.size(); at += block_size) {
    state_->find(input.substr(at, block_size), state_->redactor.end() + at, Stream::open);
  }
  return state_->redactor.write(input, state_->findings.spans, state_->findings.settled);
}

std::string_view Masker::finish() {
  state_->find({}, state_->redactor.end(), Stream::ended);
  state_->finders = {};
  return state_->redactor.write({}, state_->findings.spans, state_->redactor.end());
}

std::string_view Masker::release_for_echo() {
  return state_->redactor.write({}, state_->findings.spans, state_->findings.settled_for_echo);
}

void Masker::use(std::shared_ptr<const SecretSet> secrets) { state_->secrets = std::move(secrets); }

std::uint64_t Masker::matches() const { return state_->redactor.marks(); }

std::string masked(const std::shared_ptr<const SecretSet>& secrets, Shapes shapes, std::string_view text) {
  Masker masker(secrets, shapes);
  std::string result(masker.feed(text));
  result += masker.finish();
  return result;
}

}  // namespace sandglass
