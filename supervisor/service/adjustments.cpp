#include "supervisor/service/adjustments.hpp"

#include "supervisor/service/ledger.hpp"

namespace sandglass {
namespace {

// The keeper's answer can be ahead of the record.
template <typename Part>
Part adjust(const std::shared_ptr<LiveSandbox>& sandbox, const KeeperRequest& request, Part Progression::* part,
            Caller caller) {
  auto now = SandboxCall(sandbox, request, caller).result<KeeperStatus>().progress.*part;
  const auto is_recorded = [&](const LiveSandbox::State& state) {
    return state.record.ended() || encode(state.record.progress.*part) == encode(now);
  };
  sandbox->wait_until(is_recorded, caller, 5s);
  return now;
}

}  // namespace

void set_time_left(const std::shared_ptr<LiveSandbox>& sandbox, Duration left, const Plan& plan, Caller caller) {
  adjust(sandbox, {.operation = Operation::extend, .longest_run = plan.longest_run, .time_left = left},
         &Progression::time_limit, caller);
}

NetworkPolicy set_network(const std::shared_ptr<LiveSandbox>& sandbox, const NetworkPolicy& policy, Caller caller) {
  check_network(policy, "");
  return adjust(sandbox, {.operation = Operation::set_network, .network = policy}, &Progression::network, caller);
}

void set_public(Home& home, LiveSandbox& sandbox, std::optional<std::uint16_t> port, bool is_public) {
  constexpr std::size_t most_listed = 100;
  save(home, sandbox, is_public ? Durability::crash : Durability::power_cut, [&](SandboxRecord& record) {
    auto ports = record.public_ports.value_or(PublicPorts{});
    if (port && ports.all && !is_public) {
      throw Error(Code::conflict, "every port of this sandbox is public; make them all private by giving no port");
    }
    if (port) std::erase(ports.listed, *port);
    if (port && is_public) ports.listed.push_back(*port);
    if (ports.listed.size() > most_listed) {
      throw Error(Code::resources_exceed_limit,
                  "a sandbox lists at most " + std::to_string(most_listed) + " public ports");
    }
    record.public_ports = port ? ports : PublicPorts{is_public};
  });
}

}  // namespace sandglass
