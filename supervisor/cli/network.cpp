// `network`, `egress` and `forward`.
#include <fmt/core.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <thread>

#include "common/base/text.hpp"
#include "common/net/sockets.hpp"
#include "supervisor/cli/api.hpp"
#include "supervisor/cli/network_options.hpp"
#include "supervisor/cli/network_tunnel.hpp"
#include "supervisor/cli/print.hpp"
#include "supervisor/cli/subcommands.hpp"
#include "supervisor/net/egress_log.hpp"

namespace sandglass::cli {
namespace {

std::vector<std::string> egress_row(const EgressEntry& entry) {
  std::vector<std::string> row{to_text(entry.time), entry.user.value_or("-"), entry.host,
                               entry.port ? std::to_string(*entry.port) : "-"};
  if (entry.rule) {
    row.insert(row.end(), {std::to_string(entry.count.value_or(1)), *entry.rule});
  } else {
    row.insert(row.end(), {to_text(entry.sent.value()), to_text(entry.received.value()), entry.state.value()});
  }
  return row;
}

// Connecting to no address resets a connection, and wakes the thread that still reads it.
void reset_now(const Fd& socket) {
  const sockaddr nowhere{AF_UNSPEC};
  std::ignore = ::connect(socket.get(), &nowhere, sizeof nowhere);
}

void forward_connection(const std::string& id, const TunnelRequest& tunnel, const Fd& client) {
  set_option(client, IPPROTO_TCP, TCP_NODELAY, 1);
  try {
    carry_tunnel(id, tunnel, {client.get(), sink_to(client.get()), [&] { ::shutdown(client.get(), SHUT_WR); }});
    ::shutdown(client.get(), SHUT_RDWR);
  } catch (const Error& error) {
    reset_now(client);
    if (error.error_number() != EPIPE && error.error_number() != ECONNRESET) say(error.what());
  }
}

void forward_port(const std::string& id, const TunnelRequest& tunnel, const Fd& listener) {
  for (;;) {
    Fd client(::accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
    client ? std::thread(forward_connection, id, tunnel, std::move(client)).detach()
           : std::this_thread::sleep_for(50ms);
  }
}

std::pair<std::uint16_t, std::uint16_t> parse_ports(std::string_view text) {
  const auto colon = text.find(':');
  const auto local = parse_integer<std::uint16_t>(text.substr(0, colon));
  const auto guest = parse_integer<std::uint16_t>(text.substr(colon + 1));
  if (local && guest > 0) return {*local, *guest};
  throw Error(Code::invalid_argument, in_quotes(text) + " is not LOCAL:GUEST, two ports such as 8080:80");
}

std::uint16_t port_of(const Fd& listener) {
  sockaddr_in endpoint{};
  socklen_t size = sizeof endpoint;
  ::getsockname(listener.get(), reinterpret_cast<sockaddr*>(&endpoint), &size);
  return ntohs(endpoint.sin_port);
}

}  // namespace

int network(Arguments& arguments) {
  std::string id;
  NetworkOptions options;
  bool json = false;
  arguments.required("ID", id, "The sandbox");
  options.declare(arguments);
  arguments.json_flag(json);
  arguments.parse();

  Api api;
  auto policy = options.policy();
  if (policy) {
    auto request = post(sandbox_path(id, "/network"), *policy);
    request.method = "PUT";
    policy = api.ask<NetworkPolicy>(request);
  } else {
    policy = api.sandbox(id).progress.network;
  }
  const auto text =
      policy->reach == Reach::listed ? "allow " + join(policy->allow, " ") : std::string(name_of(policy->reach));
  json ? print_json(*policy) : print(printable(text) + "\n");
  return 0;
}

int egress(Arguments& arguments) {
  std::string id;
  bool denied = false;
  bool json = false;
  arguments.required("ID", id, "The sandbox");
  arguments.flag("--denied", denied, "List the refusals, each with its rule");
  arguments.json_flag(json);
  arguments.parse();

  Api api;
  std::vector<EgressEntry> entries;
  EgressPage page{.next = 0};
  while (page.next) {
    page = api.ask<EgressPage>({"GET",
                                sandbox_path(id, "/egress"),
                                {{"denied", denied ? "true" : "false"}, {"offset", std::to_string(*page.next)}}});
    entries.insert(entries.end(), page.entries.begin(), page.entries.end());
  }
  std::vector<std::vector<std::string>> table{{"TIME", "USER", "HOST", "PORT", "SENT", "RECEIVED", "STATE"}};
  if (denied) table[0] = {"TIME", "USER", "HOST", "PORT", "TIMES", "RULE"};
  for (const auto& entry : entries) table.push_back(egress_row(entry));
  json ? print_json(entries) : print_table(table);
  if (page.unlisted > 0) say(fmt::format("{} more came when the log was full", page.unlisted));
  return 0;
}

int forward(Arguments& arguments) {
  std::string id;
  std::vector<std::string> pairs;
  arguments.required("ID", id, "The sandbox");
  arguments.repeated("LOCAL:GUEST", pairs, "A port on this loopback (0 for any), and one on the guest's");
  arguments.parse();
  if (pairs.empty()) throw Error(Code::invalid_argument, "name the ports, as LOCAL:GUEST");

  Api api;
  if (const auto sandbox = api.sandbox(id, SandboxState::running); sandbox.ended())
    throw sandbox_ended(sandbox.progress);
  for (const auto& pair : pairs) {
    const auto [local, guest] = parse_ports(pair);
    Fd listener = bound_socket(SOCK_STREAM, INADDR_LOOPBACK, local);
    print(fmt::format("127.0.0.1:{}\n", port_of(listener)));
    std::thread(forward_port, id, TunnelRequest{.port = guest}, std::move(listener)).detach();
  }
  say(sandbox_ended(api.sandbox(id, SandboxState::ended).progress).what());
  return 0;
}

}  // namespace sandglass::cli
