#include "agent/files/watch.hpp"

#include <sys/inotify.h>
#include <unistd.h>

#include "agent/files/describe.hpp"

namespace sandglass {
namespace {

constexpr auto event_names = std::to_array<std::pair<std::uint32_t, const char*>>({
    {IN_CREATE | IN_MOVED_TO, "created"},
    {IN_MODIFY, "modified"},
    {IN_DELETE, "removed"},
    {IN_MOVED_FROM, "moved_away"},
    {IN_ATTRIB, "attributes"},
    {IN_Q_OVERFLOW, "overflow"},
});
constexpr std::uint32_t wanted = IN_CREATE | IN_MOVE | IN_MODIFY | IN_DELETE | IN_ATTRIB;

std::optional<FileInfo> describe_if_present(const std::string& path) {
  try {
    return describe_in_detail(examine(path, false), path);
  } catch (const Error&) {
    return std::nullopt;
  }
}

class Watcher {
 public:
  explicit Watcher(const ToolRequest& request) : recursive_(request.recursive), detailed_(request.detailed) {
    if (detailed_ && !examine(request.path, true).is_directory()) throw_errno("watch", request.path, ENOTDIR);
    root_ = check(add(request.path), "watch", request.path);
    if (recursive_) add_beneath(request.path, false);
    report("ready", request.path);
  }

  void run() {
    alignas(inotify_event) std::array<char, 65536> buffer{};
    while (paths_.contains(root_)) {
      const auto size = read_some(inotify_.get(), buffer);
      for (std::size_t offset = 0; offset < size;) {
        const auto& event = *reinterpret_cast<const inotify_event*>(&buffer.at(offset));
        handle(event);
        offset += sizeof event + event.len;
      }
    }
  }

 private:
  void report(const char* name, const std::string& path) const {
    const FileEvent event{name, JsonPath::of(path), detailed_ ? describe_if_present(path) : std::nullopt};
    write_all(STDOUT_FILENO, encode(event, Encoding::json) + "\n");
  }

  int add(const std::string& path) {
    const int watch = ::inotify_add_watch(inotify_.get(), path.c_str(), wanted);
    if (watch >= 0) paths_[watch] = path;
    if (watch < 0 && errno == ENOSPC) report("overflow", path);
    return watch;
  }

  // A new folder can be filled before it is watched, so what is found in one is reported.
  void add_beneath(const std::string& path, bool is_new) {
    const Fd folder(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!folder) return;
    const auto visit = [&](const TreeEntry& entry) {
      if (entry.is_directory()) add(path + "/" + entry.path);
      if (is_new) report("created", path + "/" + entry.path);
      return true;
    };
    walk_tree(folder.get(), visit, [](const TreeEntry& /*unreadable*/) {});
  }

  void handle(const inotify_event& event) {
    const auto watched = paths_.find(event.wd < 0 ? root_ : event.wd);
    if (watched == paths_.end()) return;
    const auto path = event.len == 0 ? watched->second : watched->second + "/" + event.name;
    for (const auto& [mask, name] : event_names) {
      if ((event.mask & mask) != 0) report(name, path);
    }
    if ((event.mask & IN_IGNORED) != 0) {
      if (event.wd == root_) report("removed", path);
      paths_.erase(watched);
    } else if (recursive_ && (event.mask & IN_ISDIR) != 0 && (event.mask & (IN_CREATE | IN_MOVED_TO)) != 0) {
      add(path);
      add_beneath(path, true);
    }
  }

  bool recursive_;
  bool detailed_;
  Fd inotify_{check(::inotify_init1(IN_CLOEXEC), "watch files")};
  std::map<int, std::string> paths_;
  int root_ = 0;
};

}  // namespace

void watch_files(const ToolRequest& request) { Watcher(request).run(); }

}  // namespace sandglass
