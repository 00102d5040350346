// All the commands of a sandbox, by name. A name is never used twice, which is what makes a command run at most once.
#pragma once

#include "supervisor/keeper/command.hpp"

namespace sandglass {

class Commands {
 public:
  // `on_change` is told when a command starts or ends.
  Commands(const Command::Surroundings& surroundings, Callback on_change);

  // Gives the earlier command if this is a retry. Takes the request's `command`.
  std::shared_ptr<Command> start(KeeperRequest& request);
  std::shared_ptr<Command> start_step(const std::string& name, CommandRecord record, CommandSpec spec, Callback on_end);
  // These names are taken, though their steps have not started.
  void reserve(const std::string& name) { entries_[name]; }
  std::shared_ptr<Command> find(const std::string& name) const;

  // The one that started last, of those that run.
  std::optional<std::string> current() const;
  std::vector<RunningCommand> running() const;
  bool any_running() const { return !running_.empty(); }
  bool any_cell_running() const;
  void stop_all(CommandEnd reason);
  bool has_served_unprivileged_user() const { return served_unprivileged_; }

  // While the guest is quiet.
  std::vector<SavedCommand> saved() const;
  void suspend_all();
  // A sandbox that resumes has all its commands again. A fork has only those whose processes it has.
  void inherit(const Heritage& heritage, bool is_fork, bool has_memory);
  // Sends the input that inherited commands had yet to get.
  void wake_all();

 private:
  struct Entry {
    std::shared_ptr<Command> command;
    std::optional<std::string> request_id;
    std::int64_t fingerprint = 0;
  };

  std::shared_ptr<Command> launch(CommandRecord record, CommandSpec spec, Callback on_end);
  std::shared_ptr<Command> start_unlogged(const std::string& name, CommandSpec spec);
  Callback ending_of(std::uint32_t number, Callback on_end);
  void retire(std::uint32_t number);

  Command::Surroundings surroundings_;
  Redactor& redactor_ = surroundings_.redactor;
  Callback on_change_;
  std::map<std::string, Entry> entries_;
  // Each belongs to the session that started it, and has a name only so that input can reach it.
  std::map<std::string, std::weak_ptr<Command>> tunnels_;
  std::map<std::uint32_t, std::shared_ptr<Command>> running_;
  std::map<std::uint32_t, std::string> memos_;
  // Ended commands whose output is still held, oldest first, with the memory that each took when it ended.
  std::deque<std::pair<std::shared_ptr<Command>, std::size_t>> retired_;
  std::size_t retired_memory_ = 0;
  std::uint32_t last_number_ = 0;
  bool served_unprivileged_ = false;
};

}  // namespace sandglass
