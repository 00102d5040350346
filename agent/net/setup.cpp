#include "agent/net/setup.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <net/if.h>
#include <net/route.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <bit>

#include "agent/confine/accounts.hpp"
#include "agent/net/rules.hpp"
#include "common/base/files.hpp"
#include "common/net/sockets.hpp"
#include "common/wire/messages.hpp"

namespace sandglass {
namespace {

constexpr const char* default_interface = "dummy0";
// Nothing is ever sent on it, but TCP sizes its segments by it.
constexpr int large_mtu = 65520;

sockaddr socket_address(std::uint32_t address) { return std::bit_cast<sockaddr>(ipv4_endpoint(address, 0)); }

void change(const char* interface, unsigned long what, ifreq request) {
  std::string_view(interface).copy(request.ifr_name, IFNAMSIZ - 1);
  check(::ioctl(make_socket(AF_INET, SOCK_DGRAM).get(), what, &request), "set up", interface);
}

void add_default_route() {
  rtentry route{.rt_dst = socket_address(0),
                .rt_genmask = socket_address(0),
                .rt_flags = RTF_UP,
                .rt_dev = const_cast<char*>(default_interface)};
  check(::ioctl(make_socket(AF_INET, SOCK_DGRAM).get(), SIOCADDRT, &route), "add the default route");
}

}  // namespace

void point_resolver_at_agent() {
  ::unlink("/etc/resolv.conf");
  write_file("/etc/resolv.conf", fmt::format("nameserver {}\n", ::inet_ntoa({htonl(guest_address)})), 0644);
}

void set_up_network() {
  change("lo", SIOCSIFFLAGS, {.ifr_ifru = {.ifru_flags = IFF_UP}});
  // With an IPv6 address, programs would try IPv6, and the interface would keep announcing itself.
  if (const auto path = fmt::format("/proc/sys/net/ipv6/conf/{}/disable_ipv6", default_interface); file_exists(path))
    write_file(path, "1");
  change(default_interface, SIOCSIFADDR, {.ifr_ifru = {.ifru_addr = socket_address(guest_address)}});
  change(default_interface, SIOCSIFNETMASK, {.ifr_ifru = {.ifru_addr = socket_address(UINT32_MAX)}});
  change(default_interface, SIOCSIFMTU, {.ifr_ifru = {.ifru_mtu = large_mtu}});
  change(default_interface, SIOCSIFFLAGS, {.ifr_ifru = {.ifru_flags = IFF_UP | IFF_NOARP}});
  add_default_route();
  write_file("/proc/sys/net/ipv4/tcp_fwmark_accept", "1");  // An accepted socket shows the mark of its first packet.
  install_rules(::if_nametoindex(default_interface), find_account(agent_user).uid);
  point_resolver_at_agent();
}

// The second copy keeps them when update-ca-certificates rewrites the first.
void trust_certificates(const std::string& pem) {
  make_directories("/etc/ssl/certs", 0755);
  write_all(open_file(ca_bundle_path, O_WRONLY | O_CREAT | O_APPEND, 0644).get(), pem);
  make_directories("/usr/local/share/ca-certificates", 0755);
  write_file(operator_certificates, pem, 0644);
}

}  // namespace sandglass
