#include "supervisor/spec/network.hpp"

#include <fmt/core.h>

#include <set>

#include "common/base/files.hpp"
#include "common/base/text.hpp"
#include "supervisor/net/host_pattern.hpp"

namespace sandglass {
namespace {

constexpr std::size_t max_allowed = 100;

struct Written {
  std::optional<Reach> reach;
  std::optional<std::vector<std::string>> allow;

  void fields(auto& field) {
    field("mode", reach);
    field("allow", allow);
  }
};

void check_hosts(const std::vector<std::string>& hosts, bool may_have_port, const std::string& pointer) {
  for (std::size_t i = 0; i < hosts.size(); ++i) {
    const auto pattern = HostPattern::parse(hosts[i]);
    if (pattern && (may_have_port || !pattern->port())) continue;
    const char* advice = pattern
                             ? "has a port; leave it out, since only 443 and 80 are open"
                             : "is not a domain (example.com, *.example.com), an address or a CIDR (203.0.113.0/24)";
    throw Error(Code::invalid_argument, fmt::format("{} {}", in_quotes(hosts[i]), advice),
                fmt::format("{}/{}", pointer, i));
  }
}

void check_sources(const std::vector<std::string>& sources) {
  std::set<bool> families;
  for (const auto& text : sources) {
    const auto address = Address::parse(text);
    if (address && families.insert(address->is_ipv4()).second) continue;
    const char* problem =
        address ? " is a second address of its kind; give at most one IPv4 and one IPv6 address" : " is not an address";
    throw Error(Code::invalid_argument, in_quotes(text) + problem, "/network/source_address");
  }
}

std::string certificates_in(const std::string& path) {
  if (!path.starts_with('/')) throw Error(Code::invalid_argument, in_quotes(path) + " is not an absolute path");
  const auto text = read_file(path, 1_MiB);
  std::string pem;
  bool inside = false;
  for (const auto line : split(text, '\n')) {
    const bool begins = line.find("-----BEGIN CERTIFICATE-----") != std::string_view::npos;
    if (begins) pem += "\n-----BEGIN CERTIFICATE-----\n";
    if (inside) pem.append(trim(line)).append("\n");
    inside = begins || (inside && !line.starts_with("-----"));
  }
  if (pem.empty()) throw Error(Code::invalid_argument, path + " holds no certificate in PEM form");
  return pem;
}

}  // namespace

// An empty list allows nothing, and must never be mistaken for no list.
void NetworkPolicy::read(const Reader& reader) {
  if (reader.is_list()) reader.refuse("write the list under the key \"allow\"");
  Written written;
  reader.is_object() ? reader.get(written) : reader.get(written.reach);
  reach = written.reach.value_or(Reach::listed);
  allow = written.allow.value_or(std::vector<std::string>());
  if (reach != Reach::listed && !allow.empty()) reader.refuse("an allow-list goes with no other mode");
}

void check_network(const NetworkPolicy& policy, const std::string& pointer) {
  if (policy.allow.size() > max_allowed) {
    throw Error(Code::invalid_argument,
                fmt::format("the allow-list has {} entries; the limit is {}", policy.allow.size(), max_allowed),
                pointer + "/allow");
  }
  check_hosts(policy.allow, false, pointer + "/allow");
}

std::string read_ca_certificates(const NetworkConfig& config) {
  std::string pem;
  for (std::size_t i = 0; i < config.ca_certificates.size(); ++i) {
    try {
      pem += certificates_in(config.ca_certificates[i]);
    } catch (const Error& error) {
      throw Error(Code::invalid_argument, error.what(), fmt::format("/network/ca_certificates/{}", i));
    }
  }
  return pem;
}

void check_network_config(const NetworkConfig& config) {
  read_ca_certificates(config);
  check_hosts(config.internal_hosts, true, "/network/internal_hosts");
  check_hosts(config.model_hosts, false, "/network/model_hosts");
  check_sources(config.source_address);
}

}  // namespace sandglass
