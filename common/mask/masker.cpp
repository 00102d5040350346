#include "common/mask/masker.hpp"

#include <algorithm>
#include <vector>

#include "common/base/error.hpp"
#include "common/base/text.hpp"

namespace sandglass {

class SecretSet {
 public:
  std::vector<std::string> values;
};

void check_secret(std::string_view name, std::string_view value) {
  const std::string subject = "secret " + std::string(name);
  if (trim(value).size() < 4) throw Error(Code::invalid_argument, subject + " is under 4 bytes, too short to hide");
  if (value.size() > 65536) throw Error(Code::invalid_argument, subject + " is over 64 KB");
}

std::shared_ptr<const SecretSet> compile_secrets(std::span<const std::string> values) {
  auto set = std::make_shared<SecretSet>();
  for (const auto& value : values) set->values.emplace_back(trim(value));
  return set;
}

struct Masker::State {
  std::shared_ptr<const SecretSet> secrets;
  std::string held;
  std::string output;
  std::size_t covered = 0;
  std::uint64_t matches = 0;

  std::string_view release(bool at_end) {
    output.clear();
    std::size_t at = 0;
    for (; at < held.size(); ++at) {
      const auto rest = std::string_view(held).substr(at);
      const auto could_begin = [&](const auto& value) { return value.size() > rest.size() && value.starts_with(rest); };
      if (!at_end && std::ranges::any_of(secrets->values, could_begin)) break;
      const bool inside = covered > 0;
      for (const auto& value : secrets->values) {
        if (rest.starts_with(value)) covered = std::max(covered, value.size());
      }
      if (covered == 0) {
        output += held[at];
        continue;
      }
      --covered;
      if (inside) continue;
      output += mask_mark;
      ++matches;
    }
    held.erase(0, at);
    return output;
  }
};

Masker::Masker(std::shared_ptr<const SecretSet> secrets, Shapes) : state_(new State{std::move(secrets)}) {}
Masker::Masker(Masker&& other) noexcept = default;
Masker& Masker::operator=(Masker&& other) noexcept = default;
Masker::~Masker() = default;

std::string_view Masker::feed(std::string_view input) {
  if (state_->secrets->values.empty()) return input;
  state_->held += input;
  return state_->release(false);
}

std::string_view Masker::finish() { return state_->release(true); }
std::string_view Masker::release_for_echo() { return state_->held.size() <= 3 ? finish() : std::string_view(); }
void Masker::use(std::shared_ptr<const SecretSet> secrets) { state_->secrets = std::move(secrets); }
std::uint64_t Masker::matches() const { return state_->matches; }

std::string masked(const std::shared_ptr<const SecretSet>& secrets, Shapes shapes, std::string_view text) {
  Masker masker(secrets, shapes);
  std::string result(masker.feed(text));
  return result += masker.finish();
}

}  // namespace sandglass
