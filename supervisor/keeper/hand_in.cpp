#include "supervisor/keeper/hand_in.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <climits>
#include <cstdio>

#include "common/archive/walk.hpp"

namespace sandglass {
namespace {

using namespace std::string_view_literals;

constexpr const char* draft_name = "incoming";
// The mark can be longer than the piece of a secret that it replaces.
constexpr std::uint64_t masking_growth = 64UL << 10U;

bool looks_compressed(std::string_view start) {
  constexpr std::array magics{"\x1f\x8b"sv,   "\x28\xb5\x2f\xfd"sv, "\xfd\x37zXZ"sv, "BZh"sv,      "PK\x03\x04"sv,
                              "7z\xbc\xaf"sv, "\x04\x22\x4d\x18"sv, "\x89PNG"sv,     "%PDF-"sv,    "Rar!\x1a"sv,
                              "PAR1"sv,       "PACK\0"sv,           "\x78\x01"sv,    "\x78\x9c"sv, "\x78\xda"sv};
  return std::ranges::any_of(magics, [&](std::string_view magic) { return start.starts_with(magic); });
}

}  // namespace

HandIn::HandIn(const Setting& setting)
    : setting_(setting),
      secrets_(compile_secrets(setting.request.secrets)),
      budget_(setting.request.limits),
      names_{exported_manifest} {
  manifest_.limits = setting.request.limits;
}

void HandIn::receive(std::string_view bytes) {
  input_.append(bytes);
  while (const auto frame = take_frame(input_, max_data_payload)) on_frame(*frame);
}

void HandIn::on_frame(const Frame& frame) {
  const bool between_files = !incoming_ && !complete_;
  if (frame.type == FrameType::open && between_files) {
    on_entry(decode<BundleEntry>(frame.payload));
  } else if (frame.type == FrameType::data && incoming_ && !frame.payload.empty()) {
    on_data(frame.payload);
  } else if (frame.type == FrameType::end && incoming_) {
    on_file_end(decode<FileOutcome>(frame.payload));
  } else if (frame.type == FrameType::result && between_files) {
    on_outcome(decode<BundleOutcome>(frame.payload));
  } else {
    violation("a bundle's frames are out of order");
  }
}

void HandIn::on_entry(BundleEntry entry) {
  if (++entries_ > 2 * (manifest_.limits.files + max_listed_omissions)) violation("a bundle has too many entries");
  if (entry.stamp.size() > NAME_MAX || entry.link_target.value_or("").size() > PATH_MAX)
    violation("a malformed bundle entry");
  if (entry.omitted) {
    omit(entry, *entry.omitted);
  } else if (entry.link_target) {
    keep(entry, {.link_target = shown_name(*entry.link_target)});
  } else if (entry.unchanged) {
    const auto known = setting_.earlier.find(entry.path);
    if (known == setting_.earlier.end()) violation("a bundle refers to a file that it never sent");
    keep(entry, known->second.file);
  } else {
    if (entry.size > manifest_.limits.file_size) violation("a bundle's file is over the limit");
    Fd draft = open_file(draft_name, O_WRONLY | O_CREAT | O_TRUNC, 0600, setting_.directory);
    incoming_.emplace(Incoming{std::move(entry), DataMasker(secrets_), std::move(draft)});
  }
}

void HandIn::on_data(std::string_view bytes) {
  incoming_->received += bytes.size();
  if (incoming_->received > incoming_->entry.size.bytes + masking_growth) violation("a file is larger than announced");
  if (incoming_->first_bytes.size() < 8) incoming_->first_bytes += bytes.substr(0, 8);
  store(incoming_->masker.feed(bytes));
}

void HandIn::store(std::string_view bytes) {
  write_all(incoming_->draft.get(), bytes);
  incoming_->hash.add(bytes);
  incoming_->stored += bytes.size();
}

void HandIn::on_file_end(const FileOutcome& outcome) {
  store(incoming_->masker.masker().finish());
  auto file = std::move(*incoming_);
  incoming_.reset();
  if (outcome.omitted || file.masker.corrupted()) {
    omit(file.entry, outcome.omitted.value_or(Omission::secret));
    return;
  }
  const auto digest = file.hash.finish();
  if (keep(file.entry, {.size = {file.stored},
                        .sha256 = digest,
                        .masked = std::min(outcome.masked, file.received) + file.masker.masker().matches(),
                        .unscanned = looks_compressed(file.first_bytes),
                        .cut = outcome.cut})) {
    check(::renameat(setting_.directory, draft_name, setting_.directory, digest.c_str()), "store a bundle's file");
  }
}

void HandIn::on_outcome(const BundleOutcome& outcome) {
  const auto& patterns = setting_.request.patterns;
  for (const auto index : std::set(outcome.unmatched_patterns.begin(), outcome.unmatched_patterns.end())) {
    if (index >= patterns.size()) violation("a bundle names a pattern that was not asked for");
    manifest_.unmatched_patterns.push_back(setting_.redactor(patterns[index]));
  }
  manifest_.unlisted_omissions += std::min(outcome.unlisted_omissions, UINT32_MAX / 2);
  complete_ = true;
}

bool HandIn::keep(const BundleEntry& entry, BundleFile file) {
  if (const auto limit = budget_.admit(file.size)) {
    omit(entry, *limit);
    return false;
  }
  const auto name = claim_name(entry.path);
  if (!name) {
    budget_.give_back(file.size);
    omit(entry, Omission::name);
    return false;
  }
  file.name = JsonPath::of(*name);
  file.executable = entry.executable;
  if (!entry.stamp.empty() && file.sha256) known_[entry.path] = {entry.stamp, file};
  manifest_.files.push_back(std::move(file));
  return true;
}

void HandIn::omit(const BundleEntry& entry, Omission reason) {
  if (manifest_.omitted.size() == max_listed_omissions) {
    ++manifest_.unlisted_omissions;
  } else {
    manifest_.omitted.push_back({JsonPath::of(shown_name(entry.path).substr(0, PATH_MAX)), entry.size, reason});
  }
}

std::string HandIn::shown_name(const std::string& path) const {
  return masked(setting_.redactor.secrets(), Shapes::keep, path);
}

// The name must unpack beside all the others. Masking can make two names alike, and then the later gets a number.
std::optional<std::string> HandIn::claim_name(const std::string& path) {
  if (!is_plain_relative_path(path)) return std::nullopt;
  auto name = shown_name(path);
  const auto is_taken = [&] {
    const auto beneath = names_.lower_bound(name + "/");
    return names_.contains(name) || (beneath != names_.end() && beneath->starts_with(name + "/"));
  };
  if (is_taken()) name += fmt::format("~{}", entries_);
  if (is_taken() || !is_plain_relative_path(name)) return std::nullopt;
  for (auto slash = name.find('/'); slash != std::string::npos; slash = name.find('/', slash + 1)) {
    if (names_.contains(name.substr(0, slash))) return std::nullopt;
  }
  return *names_.insert(name).first;
}

}  // namespace sandglass
