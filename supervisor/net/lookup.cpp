#include "supervisor/net/lookup.hpp"

namespace sandglass {

void Lookup::on_frame(const Frame& frame) {
  if (frame.type != FrameType::open) violation("a lookup takes no more frames");
  if (!query_) {
    close();
    return;
  }
  const auto name = domain_name(query_->name);
  // Programs look up addresses in reverse unasked, and those lookups would bury the denials that matter.
  if (!name || name->ends_with(".arpa")) {
    answer(DnsStatus::no_such_name);
  } else if (const auto refusal = egress_.rules().refuse_lookup(*name)) {
    deny(*refusal);
  } else if (query_->type != DnsType::ipv4) {
    answer(DnsStatus::found);
  } else {
    egress_.resolver_.resolve(*name,
                              [self = shared_from_this()](const Resolution& found) { self->on_resolved(found); });
  }
}

void Lookup::on_resolved(const Resolution& resolution) {
  if (!is_open()) return;
  std::vector<Address> allowed;
  Refusal refusal;
  for (const auto& address : resolution.addresses) {
    refusal = egress_.rules().refuse_answer(query_->name, address);
    if (!refusal) allowed.push_back(address);
  }
  if (!allowed.empty()) {
    answer(DnsStatus::found, egress_.book_.add(query_->name, allowed));
  } else if (refusal) {
    deny(*refusal);
  } else {
    answer(resolution.failed ? DnsStatus::failure : DnsStatus::no_such_name);
  }
}

// "No such name" is the answer that no client retries. Clients ask for both kinds of address, and one entry is enough.
void Lookup::deny(const std::string& rule) {
  if (query_->type != DnsType::ipv6) egress_.deny({.name = query_->name}, rule);
  answer(DnsStatus::no_such_name);
}

void Lookup::answer(DnsStatus status, std::span<const std::uint32_t> addresses) {
  send_data(FrameType::data, query_->response(status, addresses));
  close();
}

}  // namespace sandglass
