#include <algorithm>

#include "supervisor/e2b/access.hpp"
#include "supervisor/e2b/files.hpp"
#include "supervisor/e2b/routes.hpp"
#include "supervisor/e2b/rpc.hpp"

namespace sandglass::e2b {
namespace {

constexpr std::ptrdiff_t most_polled_watches = 64;
constexpr std::size_t events_a_poll = 10'000;

struct WatchRequest {
  std::string path;
  bool recursive = false;
  bool with_entries = false;
  bool network_mounts = false;  // A guest has none.

  void fields(auto& field) {
    field("path", path);
    field("recursive", recursive);
    field("includeEntry", with_entries);
    field("allowNetworkMounts", network_mounts);
  }
};

struct Change {
  std::string name;
  std::string type;
  std::optional<Entry> entry;

  void fields(auto& field) {
    field("name", name);
    field("type", type);
    field("entry", entry);
  }
};

std::string type_of(const FileEvent& event) {
  static const StringMap types{{"created", "CREATE"},
                               {"modified", "WRITE"},
                               {"removed", "REMOVE"},
                               {"moved_away", "RENAME"},
                               {"attributes", "CHMOD"}};
  const auto found = types.find(event.event);
  if (found == types.end()) throw Error(Code::conflict, "changes came faster than they were read, and some are lost");
  return "EVENT_TYPE_" + found->second;
}

class FolderWatch {
 public:
  // Returns once no change can be missed.
  FolderWatch(const Call& call, const WatchRequest& request, Caller caller)
      : tool_(call, {.tool = Tool::watch, .path = request.path, .recursive = request.recursive}, caller),
        prefix_size_(guest_path(request.path).size() + 1),
        with_entries_(request.with_entries) {
    tool_.read_line();
  }

  std::optional<Change> next(Duration patience) {
    const auto line = tool_.read_line(patience);
    if (!line) throw Error(Code::not_found, "the folder has been removed");
    if (line->empty()) return std::nullopt;
    const auto event = decode<FileEvent>(*line, Encoding::json);
    const auto& path = event.name.path;
    Change change{path.size() > prefix_size_ ? path.substr(prefix_size_) : ".", type_of(event)};
    if (with_entries_ && event.file) change.entry = {*event.file};
    return change;
  }

 private:
  FileTool tool_;
  std::size_t prefix_size_;
  bool with_entries_;
};

void watch(const Call& call) {
  const auto folder = std::make_shared<FolderWatch>(call, request_of<WatchRequest>(call), call.caller());
  reply_with_stream(call, [folder, interval = keepalive_interval(call)](const ByteSink& sink) {
    sink(message("start", StringMap{}));
    for (;;) {
      const auto change = folder->next(interval);
      sink(change ? message("filesystem", *change) : message("keepalive", StringMap{}));
    }
  });
}

// Between polls, its changes wait in the keeper and the guest. It does not outlive the supervisor.
struct PolledWatch {
  PolledWatch(const Call& call, const WatchRequest& request) : sandbox(call.sandbox()), folder(call, request, {}) {}

  std::shared_ptr<LiveSandbox> sandbox;
  std::mutex reading;
  FolderWatch folder;
  std::optional<Error> failure;
};

class PolledWatches {
 public:
  std::string add(std::shared_ptr<PolledWatch> added) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(by_id_, [](const auto& entry) { return entry.second->sandbox->record().ended(); });
    const auto shares_sandbox = [&](const auto& entry) { return entry.second->sandbox == added->sandbox; };
    if (std::ranges::count_if(by_id_, shares_sandbox) >= most_polled_watches) {
      throw Error(Code::resources_exceed_limit,
                  "a sandbox has at most " + std::to_string(most_polled_watches) + " watchers");
    }
    return by_id_.emplace(random_id(16), std::move(added)).first->first;
  }

  std::shared_ptr<PolledWatch> find(const Call& call, bool remove) {
    const auto id = request_of<StringMap>(call)["watcherId"];
    const std::scoped_lock lock(mutex_);
    const auto found = by_id_.find(id);
    if (found == by_id_.end() || found->second->sandbox != call.sandbox()) {
      throw Error(Code::not_found, "watcher with id " + in_quotes(id) + " not found");
    }
    return remove ? by_id_.extract(found).mapped() : found->second;
  }

 private:
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<PolledWatch>> by_id_;
};

PolledWatches& polled() {
  static PolledWatches watches;
  return watches;
}

void create_watcher(const Call& call) {
  call.reply(
      StringMap{{"watcherId", polled().add(std::make_shared<PolledWatch>(call, request_of<WatchRequest>(call)))}});
}

// A failure waits for the next poll, so that the changes before it are not lost.
void poll_watcher(const Call& call) {
  const auto watcher = polled().find(call, false);
  const std::scoped_lock lock(watcher->reading);
  std::vector<Change> changes;
  try {
    while (changes.size() < events_a_poll && !watcher->failure) {
      const auto change = watcher->folder.next(0s);
      if (!change) break;
      changes.push_back(*change);
    }
  } catch (const Error& error) {
    watcher->failure = error;
  }
  if (changes.empty() && watcher->failure) throw Error(*watcher->failure);
  call.reply(Named<std::vector<Change>>{"events", changes});
}

void remove_watcher(const Call& call) {
  polled().find(call, true);
  call.reply_done();
}

}  // namespace

std::vector<Endpoint> watch_endpoints() {
  return {
      {"POST", "/filesystem.Filesystem/WatchDir", watch},
      {"POST", "/filesystem.Filesystem/CreateWatcher", create_watcher},
      {"POST", "/filesystem.Filesystem/GetWatcherEvents", poll_watcher},
      {"POST", "/filesystem.Filesystem/RemoveWatcher", remove_watcher},
  };
}

}  // namespace sandglass::e2b
