#include "supervisor/api/command_reply.hpp"
#include "supervisor/api/routes.hpp"
#include "supervisor/net/egress_log.hpp"
#include "supervisor/net/tunnel.hpp"
#include "supervisor/service/adjustments.hpp"

namespace sandglass {
namespace {

constexpr std::uint64_t connections_a_page = 500;
constexpr std::uint64_t denials_a_page = 50;

void set_policy(const Call& call) {
  call.reply(set_network(call.sandbox(), call.body<NetworkPolicy>(), call.caller()));
}

void egress(const Call& call) {
  const auto& sandbox = call.sandbox();
  const bool denied = call.flag("denied");
  const auto path = sandbox->attempt_directory(sandbox->record().attempts) + "/" +
                    (denied ? keeper_file::denials : keeper_file::connections);
  call.reply(EgressLog::read(path, call.query<std::uint64_t>("offset").value_or(0),
                             denied ? denials_a_page : connections_a_page));
}

KeeperRequest start_of(const Call& call, const std::string& name, const CommandSpec& command) {
  check_identifier(name, "/name");
  check_user_allowed(command.user, call.policy(), "/user");
  return {.operation = Operation::start, .name = name, .command = command};
}

void open_tunnel(const Call& call) {
  const auto tunnel = call.body<TunnelRequest>();
  if (!call.accepts(frames_type))
    throw Error(Code::invalid_argument, std::string("a tunnel needs Accept: ") + frames_type);
  reply_with_output(call, start_of(call, tunnel.name, tunnel_command(tunnel)));
}

void host_key(const Call& call) {
  constexpr std::size_t longest = 4096;
  const auto command = host_key_command(call.exchange.query("user").value_or(agent_user));
  SandboxCall running(call.sandbox(), start_of(call, random_id(16), command), call.caller());
  const auto [record, out, errors] = running.collect(longest);
  if (const auto& error = record.result.value().error) throw error->to_error();
  const auto key = bare_public_key(out);
  if (!key) throw Error(Code::conflict, "the guest gave no host key: " + std::string(trim(errors)));
  call.reply(SshHostKey{*key});
}

}  // namespace

std::vector<Endpoint> network_endpoints() {
  return {
      {"PUT", "/v1/sandboxes/{id}/network", set_policy},
      {"GET", "/v1/sandboxes/{id}/egress", egress, {"denied", "offset"}},
      {"POST", "/v1/sandboxes/{id}/tunnels", open_tunnel},
      {"GET", "/v1/sandboxes/{id}/ssh-host-key", host_key, {"user"}},
  };
}

}  // namespace sandglass
