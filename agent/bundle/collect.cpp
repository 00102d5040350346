#include "agent/bundle/collect.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "agent/bundle/patterns.hpp"
#include "common/archive/walk.hpp"
#include "common/bundle/data_masker.hpp"
#include "common/wire/frame.hpp"

namespace sandglass {
namespace {

// File times move in ticks, so a file that changed just now could change again unnoticed.
std::string stamp_of(const struct stat& file) {
  const Timestamp changed(std::chrono::seconds(file.st_ctim.tv_sec) + Duration(file.st_ctim.tv_nsec / 1'000'000));
  if (wall_now() - changed < 50ms) return {};
  return fmt::format("{:x}.{:x}.{:x}.{:x}", file.st_ino, file.st_size, file.st_ctim.tv_sec, file.st_ctim.tv_nsec);
}

class Collector {
 public:
  explicit Collector(const BundleRequest& request)
      : patterns_(request.patterns),
        budget_(request.limits),
        secrets_(compile_secrets(request.secrets)),
        known_(request.known.begin(), request.known.end()) {}

  void collect(const std::string& root) {
    const auto visit = [&](TreeEntry& entry) {
      const auto answer = patterns_.visit(entry.path);
      if (answer.matches && !entry.is_directory()) add(entry);
      return answer.worth_entering;
    };
    walk_tree(open_file(root, O_RDONLY | O_DIRECTORY).get(), visit,
              [&](const TreeEntry& folder) { omit({folder.path}, Omission::unreadable); });
    outcome_.unmatched_patterns = patterns_.unmatched();
    send(FrameType::result, encode(outcome_));
    write_all(STDOUT_FILENO, output_.view());
  }

 private:
  void send(FrameType type, std::string_view payload) {
    for (std::size_t sent = 0; sent < payload.size(); sent += max_data_payload) {
      append_frame(output_, {type, 0, payload.substr(sent, max_data_payload)});
    }
    if (output_.size() < max_data_payload / 4) return;
    write_all(STDOUT_FILENO, output_.view());
    output_.consume(output_.size());
  }

  void omit(BundleEntry entry, Omission why) {
    entry.omitted = why;
    if (++omissions_ > max_listed_omissions) {
      ++outcome_.unlisted_omissions;
    } else {
      send(FrameType::open, encode(entry));
    }
  }

  void add(TreeEntry& found) {
    BundleEntry entry{found.path};
    Fd file;
    try {
      if (found.is_link()) entry.link_target = found.link_target();
      if (found.is_file()) file = found.open();
    } catch (const Error&) {
      omit(entry, Omission::unreadable);
      return;
    }
    if (file) entry.size = {static_cast<std::uint64_t>(found.status.st_size)};
    if (const auto why = file || entry.link_target ? budget_.admit(entry.size) : Omission::special_file) {
      omit(entry, *why);
    } else if (file) {
      add_file(entry, file, found.status);
    } else {
      send(FrameType::open, encode(entry));
    }
  }

  void add_file(BundleEntry& entry, const Fd& file, struct stat status) {
    entry.executable = (status.st_mode & S_IXUSR) != 0;
    entry.stamp = stamp_of(status);
    const auto known = known_.find(entry.path);
    entry.unchanged = known != known_.end() && known->second == entry.stamp;
    send(FrameType::open, encode(entry));
    if (entry.unchanged) return;

    DataMasker masker(secrets_);
    FileOutcome outcome;
    try {
      read_into(
          file.get(), [&](std::string_view piece) { send(FrameType::data, masker.feed(piece)); }, entry.size.bytes);
    } catch (const Error&) {
      outcome.omitted = Omission::unreadable;
    }
    ::fstat(file.get(), &status);
    outcome.cut = static_cast<std::uint64_t>(status.st_size) > entry.size.bytes;
    // Where a file is cut, what is held back may be the first half of a secret.
    const auto rest = masker.masker().finish();
    if (!outcome.cut) send(FrameType::data, rest);
    outcome.masked = masker.masker().matches();
    if (masker.corrupted()) outcome.omitted = Omission::secret;
    if (outcome.omitted) budget_.give_back(entry.size);
    send(FrameType::end, encode(outcome));
  }

  Patterns patterns_;
  BundleBudget budget_;
  std::shared_ptr<const SecretSet> secrets_;
  StringMap known_;
  ByteQueue output_;
  BundleOutcome outcome_;
  std::size_t omissions_ = 0;
};

}  // namespace

void collect_bundle(const ToolRequest& request) { Collector(request.bundle.value()).collect(request.path); }

}  // namespace sandglass
