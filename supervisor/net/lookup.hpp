// One DNS query from the guest. A name that is not allowed never reaches a resolver.
#pragma once

#include "supervisor/net/dns.hpp"
#include "supervisor/net/egress.hpp"

namespace sandglass {

class Lookup : public Stream, public std::enable_shared_from_this<Lookup> {
 public:
  Lookup(Egress& egress, std::string_view packet)
      : Stream(connection_window), egress_(egress), query_(DnsQuery::parse(packet)) {}

 private:
  void on_frame(const Frame& frame) override;
  void on_room() override {}
  void on_close() override {}

  void on_resolved(const Resolution& resolution);
  void deny(const std::string& rule);
  void answer(DnsStatus status, std::span<const std::uint32_t> addresses = {});

  Egress& egress_;
  std::optional<DnsQuery> query_;
};

}  // namespace sandglass
