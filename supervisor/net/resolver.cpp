#include "supervisor/net/resolver.hpp"

#include <ifaddrs.h>
#include <netdb.h>
#include <unistd.h>

#include <cstring>
#include <thread>

#include "common/base/error.hpp"

namespace sandglass {
namespace {

constexpr std::size_t max_threads = 16;
constexpr std::size_t max_waiting = 4096;
constexpr std::size_t max_recent = 1024;
constexpr auto kept_for = 10s;

// What a thread sends back through its pipe, in one write.
struct Report {
  int status = EAI_FAIL;
  std::size_t count = 0;
  std::array<Address, 16> addresses;
};

std::optional<Address> address_in(const sockaddr* endpoint) {
  if (endpoint == nullptr) return std::nullopt;
  if (endpoint->sa_family == AF_INET)
    return Address::of_ipv4(ntohl(reinterpret_cast<const sockaddr_in*>(endpoint)->sin_addr.s_addr));
  if (endpoint->sa_family != AF_INET6) return std::nullopt;
  Address address;
  std::memcpy(address.bytes.data(), &reinterpret_cast<const sockaddr_in6*>(endpoint)->sin6_addr, address.bytes.size());
  return address;
}

void look_up(const std::string& name, const Fd& pipe) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  Report report{::getaddrinfo(name.c_str(), nullptr, &hints, &found)};
  for (const auto* each = found; each != nullptr && report.count < report.addresses.size(); each = each->ai_next) {
    if (const auto address = address_in(each->ai_addr)) report.addresses.at(report.count++) = *address;
  }
  if (found != nullptr) ::freeaddrinfo(found);
  std::ignore = ::write(pipe.get(), &report, sizeof report);
}

}  // namespace

void Resolver::resolve(const std::string& name, OnResolved on_resolved) {
  if (const auto known = recent_.find(name); known != recent_.end() && elapsed_since(known->second.first) < kept_for) {
    on_resolved(known->second.second);
    return;
  }
  if (waiting_ == max_waiting) {
    on_resolved({.failed = true});
    return;
  }
  auto& waiting = lookups_[name].waiting;
  if (waiting.empty()) queued_.push_back(name);
  waiting.push_back(std::move(on_resolved));
  ++waiting_;
  start_lookups();
}

void Resolver::start_lookups() {
  for (; !queued_.empty() && lookups_.size() - queued_.size() < max_threads; queued_.pop_front()) {
    const auto& name = queued_.front();
    auto& lookup = lookups_.at(name);
    auto pipe = make_pipe();
    lookup.result = std::move(pipe.reader);
    lookup.watch.emplace(loop_, lookup.result.get()).when_readable([this, name] { finish(name); });
    std::thread(look_up, name, std::move(pipe.writer)).detach();
  }
}

void Resolver::finish(const std::string& name) {
  const auto lookup = lookups_.extract(name);
  Report report;
  read_fully(lookup.mapped().result.get(), {reinterpret_cast<char*>(&report), sizeof report});
  const Resolution resolution{{report.addresses.begin(), report.addresses.begin() + report.count},
                              report.status != 0 && report.status != EAI_NONAME && report.status != EAI_NODATA};
  if (recent_.size() == max_recent) recent_.clear();
  if (!resolution.failed) recent_[name] = {steady_now(), resolution};
  waiting_ -= lookup.mapped().waiting.size();
  for (const auto& on_resolved : lookup.mapped().waiting) on_resolved(resolution);
  start_lookups();
}

std::vector<Address> own_addresses() {
  ifaddrs* first = nullptr;
  check(::getifaddrs(&first), "list the host's addresses");
  std::vector<Address> addresses;
  for (const auto* each = first; each != nullptr; each = each->ifa_next) {
    if (const auto address = address_in(each->ifa_addr)) addresses.push_back(*address);
  }
  ::freeifaddrs(first);
  return addresses;
}

}  // namespace sandglass
