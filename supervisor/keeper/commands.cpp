#include "supervisor/keeper/commands.hpp"

#include <fmt/core.h>

#include <algorithm>
#include "common/base/text.hpp"

namespace sandglass {
namespace {

constexpr std::size_t max_running = 1024;
constexpr std::size_t max_retired_memory = 32UL << 20U;

}  // namespace

Commands::Commands(const Command::Surroundings& surroundings, Callback on_change)
    : surroundings_(surroundings), on_change_(std::move(on_change)) {}

std::shared_ptr<Command> Commands::start(KeeperRequest& request) {
  auto& spec = request.command.value();
  const auto fingerprint = static_cast<std::int64_t>(std::hash<std::string>()(encode(spec)));
  served_unprivileged_ = served_unprivileged_ || !is_privileged(spec.user);
  if (const auto known = entries_.find(request.name); known != entries_.end() && !spec.tool) {
    const auto& entry = known->second;
    if (entry.request_id && entry.request_id == request.request_id && entry.fingerprint == fingerprint)
      return entry.command;
    throw Error(Code::conflict, fmt::format("{} names another command of this sandbox already; a name is used once",
                                            in_quotes(redactor_(request.name))));
  }
  if (surroundings_.ending) throw Error(Code::sandbox_ended, "the sandbox is ending: " + surroundings_.ending->message);
  if (spec.tool || spec.tunnel) return start_unlogged(request.name, std::move(spec));
  if (running_.size() >= max_running) {
    throw Error(Code::resources_exceed_limit, fmt::format("a sandbox runs at most {} commands at once", max_running));
  }
  redactor_.add(secret_like_values(spec.env));
  auto record = redactor_.describe(request.name, spec);
  if (record.name != request.name)
    throw Error(Code::invalid_argument, "a command's name must not hold a secret", "/name");
  spec.only_logged = request.job;
  spec.confirm_start = spec.confirm_start || request.job;
  auto command = launch(std::move(record), std::move(spec), nullptr);
  entries_[request.name] = {command, request.request_id, fingerprint};
  if (request.memo) memos_[last_number_] = std::move(*request.memo);
  return command;
}

std::shared_ptr<Command> Commands::start_step(const std::string& name, CommandRecord record, CommandSpec spec,
                                              Callback on_end) {
  return entries_[name].command = launch(std::move(record), std::move(spec), std::move(on_end));
}

std::shared_ptr<Command> Commands::launch(CommandRecord record, CommandSpec spec, Callback on_end) {
  const auto number = ++last_number_;
  served_unprivileged_ = served_unprivileged_ || !is_privileged(spec.user);
  auto command = std::make_shared<Command>(surroundings_, number, std::move(record), std::move(spec),
                                           ending_of(number, std::move(on_end)));
  running_.emplace(number, command);
  on_change_();
  return command;
}

Callback Commands::ending_of(std::uint32_t number, Callback on_end) {
  return [this, number, on_end = std::move(on_end)] {
    retire(number);
    if (on_end) on_end();
    on_change_();
  };
}

std::shared_ptr<Command> Commands::start_unlogged(const std::string& name, CommandSpec spec) {
  std::erase_if(tunnels_, [](const auto& tunnel) { return tunnel.second.expired(); });
  const bool is_tunnel = spec.tunnel;
  if (is_tunnel && (tunnels_.size() >= max_running || tunnels_.contains(name))) {
    throw Error(Code::conflict,
                fmt::format("a sandbox has at most {} tunnels, each with a name of its own", max_running));
  }
  auto command = std::make_shared<Command>(surroundings_, 0, CommandRecord{}, std::move(spec), [] {});
  if (is_tunnel) tunnels_[name] = command;
  return command;
}

void Commands::retire(std::uint32_t number) {
  auto command = std::move(running_.extract(number).mapped());
  memos_.erase(number);
  const auto memory = command->output().memory();
  if (memory == 0) return;
  retired_.emplace_back(std::move(command), memory);
  retired_memory_ += memory;
  while (retired_memory_ > max_retired_memory) {
    retired_.front().first->drop_delivered_output();
    retired_memory_ -= retired_.front().second;
    retired_.pop_front();
  }
}

std::shared_ptr<Command> Commands::find(const std::string& name) const {
  if (const auto tunnel = tunnels_.find(name); tunnel != tunnels_.end() && !tunnel->second.expired())
    return tunnel->second.lock();
  const auto known = entries_.find(name);
  if (known == entries_.end() || !known->second.command) throw no_such_command(redactor_(name));
  return known->second.command;
}

std::optional<std::string> Commands::current() const {
  if (running_.empty()) return std::nullopt;
  return running_.rbegin()->second->record().command;
}

std::vector<RunningCommand> Commands::running() const {
  std::vector<RunningCommand> all;
  for (const auto& [number, command] : running_) {
    const auto memo = memos_.find(number);
    all.push_back({command->record(), memo == memos_.end() ? std::nullopt : std::optional(memo->second)});
  }
  return all;
}

bool Commands::any_cell_running() const {
  return std::ranges::any_of(running_,
                             [](const auto& each) { return each.second->record().name.starts_with(cell_prefix); });
}

std::vector<SavedCommand> Commands::saved() const {
  std::vector<SavedCommand> all;
  for (const auto& [name, entry] : entries_) {
    if (!entry.command) continue;
    auto& saved = all.emplace_back(entry.command->saved());
    saved.request_id = entry.request_id;
    saved.fingerprint = entry.fingerprint;
    if (memos_.contains(saved.number)) saved.memo = memos_.at(saved.number);
  }
  return all;
}

void Commands::suspend_all() {
  for (const auto& [name, entry] : entries_) {
    if (entry.command) entry.command->suspend();
  }
}

void Commands::inherit(const Heritage& heritage, bool is_fork, bool has_memory) {
  for (auto saved : heritage.commands) {
    auto& record = saved.record;
    if (!has_memory) saved.process.reset();
    if (is_fork && !saved.process) continue;
    if (is_fork) {
      // Only a job that still runs keeps its name, which leaves the others free for the fork's own steps.
      if (std::exchange(record.step, false) || record.result)
        record.name = fmt::format("{}.{}", heritage.sandbox, saved.number);
      surroundings_.log.add(saved.number, LogKind::start, encode(record));
    }
    const auto command = std::make_shared<Command>(surroundings_, saved, ending_of(saved.number, nullptr));
    entries_[record.name] = {command, saved.request_id, saved.fingerprint};
    if (!command->has_ended()) running_.emplace(saved.number, command);
    if (saved.memo && !command->has_ended()) memos_[saved.number] = *saved.memo;
    last_number_ = std::max(last_number_, saved.number);
  }
}

void Commands::wake_all() {
  for (const auto& [number, command] : running_) command->process().write({});
}

void Commands::stop_all(CommandEnd reason) {
  for (const auto& [number, command] : running_) command->process().stop(reason);
}

}  // namespace sandglass
