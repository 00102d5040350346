#include "supervisor/service/pool.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "common/base/files.hpp"
#include "common/base/text.hpp"
#include "supervisor/host/journal.hpp"
#include "supervisor/service/home.hpp"

namespace sandglass {
namespace {

constexpr auto tending_interval = 100ms;
// Most of the work of making a spare is saved by the sandbox that takes it, so even a busy host makes a few.
constexpr auto pause_when_busy = 5s;

// A template that was removed and made again has the same name, but not the same memory.
std::string kind_of(const BootPlan& plan, const Config& config) {
  struct stat state{};
  ::stat((plan.template_directory + "/" + state_file).c_str(), &state);
  return fmt::format("{} {} {} {} {}", encode(plan), state.st_ino, state.st_mtime, config.vm_user, config.jail_qemu);
}

bool is_readable(int fd, Duration patience = 0ms) {
  pollfd state{fd, POLLIN};
  return ::poll(&state, 1, static_cast<int>(patience.count())) > 0;
}

bool has_exited(const KeeperProcess& keeper) { return is_readable(keeper.process.pidfd()); }
bool is_warm(const KeeperProcess& keeper) { return is_readable(keeper.socket.get()); }

// The count of tasks that could run now has the asking thread in it.
bool a_core_is_idle() {
  const auto load = read_file("/proc/loadavg");
  return parse_integer<unsigned>(split(split(load, ' ').at(3), '/').at(0)) <= std::thread::hardware_concurrency();
}

// Counts the turns on which a spare was put off, for the one thread that tends.
bool is_overdue() {
  thread_local int turns = 0;
  return ++turns % (pause_when_busy / tending_interval) == 0;
}

// One that leaves by itself reaps its QEMU first.
void dismiss(KeeperProcess& keeper) {
  keeper.socket.reset();
  if (!is_readable(keeper.process.pidfd(), 2s)) keeper.process.signal(SIGKILL);
  keeper.process.wait();
}

}  // namespace

Process Pool::start(Orders orders) {
  auto spare = take(orders);
  if (!spare) return start_keeper(std::move(orders), Lifetime::independent).process;
  try {
    commission(*spare, std::move(orders));
  } catch (const Error&) {
    dismiss(*spare);
    throw;
  }
  return std::move(spare->process);
}

// Even a spare that is still warming up is further on than a new VM would be.
std::optional<KeeperProcess> Pool::take(const Orders& orders) {
  if (orders.boot.start != Start::restore || orders.heritage || orders.config.pool.size == 0) return std::nullopt;
  const auto kind = kind_of(orders.boot, orders.config);
  const std::scoped_lock lock(mutex_);
  std::erase_if(demands_, [&](const Demand& demand) { return demand.kind == kind; });
  demands_.push_front({kind, orders.boot, steady_now()});
  const auto found = std::ranges::find_if(spares_, [&](const Spare& spare) {
    return spare.kind == kind && elapsed_since(spare.started_at) < orders.config.pool.idle && !has_exited(spare.keeper);
  });
  if (found == spares_.end()) return std::nullopt;
  auto keeper = std::move(found->keeper);
  spares_.erase(found);
  return keeper;
}

// The kinds that were asked for last keep their spares. One whose spare has died waits to be asked for again.
std::list<Pool::Spare> Pool::take_unwanted(const Config& config, bool all) {
  const std::scoped_lock lock(mutex_);
  const auto& rules = config.pool;
  std::erase_if(demands_, [&](const Demand& demand) {
    const auto has_failed = [&](const Spare& spare) { return spare.kind == demand.kind && has_exited(spare.keeper); };
    return all || elapsed_since(demand.at) >= rules.idle || demand.kind != kind_of(demand.plan, config) ||
           std::ranges::any_of(spares_, has_failed);
  });
  std::map<std::string, std::uint32_t> places;
  auto left = rules.total;
  for (const auto& demand : demands_) left -= places[demand.kind] = std::min(rules.size, left);
  std::erase_if(demands_, [&](const Demand& demand) { return places[demand.kind] == 0; });
  std::list<Spare> unwanted;
  for (auto next = spares_.begin(); next != spares_.end();) {
    const auto spare = next++;
    if (places[spare->kind] > 0 && elapsed_since(spare->started_at) < rules.idle) {
      --places[spare->kind];
    } else {
      unwanted.splice(unwanted.end(), spares_, spare);
    }
  }
  return unwanted;
}

// One warms up at a time.
std::optional<Pool::Demand> Pool::next_to_fill(const PoolRules& rules) {
  const std::scoped_lock lock(mutex_);
  if (spares_.size() >= rules.total || (!spares_.empty() && !is_warm(spares_.back().keeper))) return std::nullopt;
  const auto found = std::ranges::find_if(demands_, [&](const Demand& demand) {
    return std::ranges::count(spares_, demand.kind, &Spare::kind) < rules.size;
  });
  return found == demands_.end() ? std::nullopt : std::optional(*found);
}

// Spares are the first to give way when memory is short, long before a sandbox would have to wait for it.
void Pool::tend(Home& home) {
  if (const std::scoped_lock lock(mutex_); demands_.empty() && spares_.empty()) return;
  const auto config = home.settings.current();
  const auto room = home.room(config->host);
  const bool must_yield = home.is_draining() || room.free_disk < config->host.keep_free_disk ||
                          room.free_memory.bytes < 2 * config->host.keep_free_memory.bytes;
  for (auto& spare : take_unwanted(*config, must_yield)) dismiss(spare.keeper);
  const auto demand = next_to_fill(config->pool);
  if (!demand || (!a_core_is_idle() && !is_overdue())) return;
  const auto folder = home.path + "/pool";
  make_directories(folder);
  auto keeper = start_keeper(
      {.purpose = Purpose::spare, .id = "spare", .directory = folder, .boot = demand->plan, .config = *config},
      Lifetime::independent);
  const std::scoped_lock lock(mutex_);
  spares_.push_back({std::move(keeper), demand->kind});
}

void Pool::start_tending(Home& home) {
  std::thread([this, &home] {
    for (;; std::this_thread::sleep_for(tending_interval)) {
      if (or_journal("the pool", [&] { tend(home); })) continue;
      const std::scoped_lock lock(mutex_);
      demands_.clear();
    }
  }).detach();
}

std::size_t Pool::ready() {
  const std::scoped_lock lock(mutex_);
  return std::ranges::count_if(spares_,
                               [](const Spare& spare) { return is_warm(spare.keeper) && !has_exited(spare.keeper); });
}

}  // namespace sandglass
