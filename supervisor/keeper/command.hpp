// A command as its callers see it: its record, its place in the log, and output that a reader can come back for.
//
// The command runs as fast as its fastest reader reads. When the last reader has gone it waits a little for one to come
// back, and then runs on unattended.
#pragma once

#include <set>

#include "supervisor/keeper/guest_process.hpp"
#include "supervisor/keeper/output_buffer.hpp"
#include "supervisor/net/egress.hpp"

namespace sandglass {

// Told whenever a command has more output, wants more input, has started or has ended.
class CommandObserver {
 public:
  virtual void on_command_change() = 0;

 protected:
  ~CommandObserver() = default;
};

class Command {
 public:
  struct Surroundings {
    Guest& guest;
    Redactor& redactor;
    LiveLog& log;
    const Egress& egress;
    // Why the sandbox is ending, once it is.
    const std::optional<Ending>& ending;
  };

  // A `number` of 0 keeps it out of the log.
  Command(const Surroundings& surroundings, std::uint32_t number, CommandRecord record, CommandSpec spec,
          Callback on_end);
  // One that an earlier keeper started. Without its process, one that had not ended is lost.
  Command(const Surroundings& surroundings, const SavedCommand& saved, Callback on_end);
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;
  ~Command();

  const CommandRecord& record() const { return record_; }
  bool has_started() const { return started_; }
  bool has_ended() const { return record_.result.has_value(); }
  // Only a tunnel says so.
  bool stdout_has_ended() const { return stdout_ended_; }
  GuestProcess& process() { return *process_; }
  OutputBuffer& output() { return output_; }

  void observe(CommandObserver& observer) { observers_.insert(&observer); }
  void forget(CommandObserver& observer) { observers_.erase(&observer); }
  void add_reader();
  void remove_reader();
  void delivered_up_to(std::uint64_t offset);
  // From now on, output is held only for a reader that is still behind.
  void drop_delivered_output();

  // Bytes that came before are skipped, which makes a retry safe.
  void write_input(std::uint64_t offset, std::string_view bytes);
  std::uint64_t input_size() const { return input_size_; }
  bool takes_input() const { return takes_input_; }

  // While the guest is quiet.
  SavedCommand saved() const;
  // The VM is paused, and another keeper will see the command through.
  void suspend();
  bool is_suspended() const { return suspended_; }

 private:
  Command(const Surroundings& surroundings, const SavedCommand& traits, CommandRecord record, Callback on_end);
  GuestProcess::Handlers process_handlers();
  void on_output(const Frame& frame);
  void on_result(const CommandResult& result);
  void flush_log();
  void grant_credit();
  void notify();

  Surroundings surroundings_;
  std::uint32_t number_;
  CommandRecord record_;
  Callback on_end_;
  bool takes_input_;
  bool hangs_up_;
  std::uint64_t denials_before_;
  LogMasker stdout_masker_;
  LogMasker stderr_masker_;
  OutputBuffer output_;
  std::shared_ptr<GuestProcess> process_;
  std::set<CommandObserver*> observers_;
  Timer awaiting_reader_;
  std::size_t kept_for_retry_;
  std::size_t readers_ = 0;
  std::uint64_t delivered_;
  std::uint64_t credited_;
  std::uint64_t input_size_;
  bool started_ = false;
  bool stdout_ended_ = false;
  bool stopping_ = false;
  bool suspended_ = false;
};

}  // namespace sandglass
