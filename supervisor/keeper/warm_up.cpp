#include "supervisor/keeper/warm_up.hpp"

#include "common/wire/tools.hpp"

namespace sandglass {

WarmUp::WarmUp(Guest& guest, std::vector<CommandSpec> commands, Callback on_done)
    : guest_(guest),
      commands_(std::move(commands)),
      on_done_(std::move(on_done)),
      next_(guest.loop(), [this] { advance(); }) {
  next_.schedule();
}

WarmUp::~WarmUp() {
  if (process_) process_->abandon();
}

// The likeliest come first, since a spare may be called for at any point. The last leaves a small cgroup to use again.
std::vector<CommandSpec> WarmUp::for_spare() {
  return {{.argv = {"true"}},
          {.script = "echo"},
          tool_command({Tool::stat, workspace_path}, agent_user),
          {.argv = {"python3", "-c", "pass"}},
          {.argv = {"true"}}};
}

std::vector<CommandSpec> WarmUp::for_template() {
  auto commands = for_spare();
  commands.insert(commands.begin(),
                  {.script = "for program in 'sh -c :' 'ls /' 'cat /dev/null' 'git --version' 'make --version'; do "
                             "env $program || :; done"});
  return commands;
}

void WarmUp::advance() {
  if (index_ == commands_.size()) {
    on_done_();
    return;
  }
  auto command = commands_[index_++];
  command.timeout = 2min;
  process_ = GuestProcess::start(
      guest_, std::move(command),
      {.on_result = [](const CommandResult& /*result*/) {}, .on_closed = [this] { next_.schedule(); }});
}

}  // namespace sandglass
