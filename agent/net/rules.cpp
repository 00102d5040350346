#include "agent/net/rules.hpp"

#include <netinet/in.h>
#include <netinet/ip_icmp.h>
// These come after the C library's, whose definitions they then leave alone.
#include <linux/netfilter.h>
#include <linux/netfilter/nf_conntrack_common.h>
#include <linux/netfilter/nf_tables.h>
#include <linux/netfilter/nfnetlink.h>
#include <linux/netlink.h>

#include "agent/net/netlink.hpp"
#include "common/net/sockets.hpp"
#include "common/wire/messages.hpp"

namespace sandglass {
namespace {

constexpr const char* table = "sandglass";
// After connection tracking, and before Docker's own translation.
constexpr int gate_priority = -150;
constexpr int translation_priority = -110;
constexpr unsigned loopback_interface = 1;

// A part of a rule: a test or an action.
using Part = std::function<void(NetfilterMessages&)>;

struct Operands {
  std::vector<std::pair<int, std::uint32_t>> numbers;
  std::vector<std::pair<int, std::string>> values = {};
  std::vector<std::pair<int, std::string>> bytes = {};
};

Part expression(const char* name, const Operands& operands) {
  return [=](NetfilterMessages& out) {
    out.put_nested(NFTA_LIST_ELEM, [&] {
      out.put_text(NFTA_EXPR_NAME, name);
      out.put_nested(NFTA_EXPR_DATA, [&] {
        for (const auto& [attribute, number] : operands.numbers) out.put_number(attribute, number);
        for (const auto& value : operands.values)
          out.put_nested(value.first, [&] { out.put_bytes(NFTA_DATA_VALUE, value.second); });
        for (const auto& [attribute, bytes] : operands.bytes) out.put_bytes(attribute, bytes);
      });
    });
  };
}

Part all(const std::vector<Part>& parts) {
  return [=](NetfilterMessages& out) {
    for (const auto& part : parts) part(out);
  };
}

template <typename Value>
Part compare(const Part& load, std::uint32_t operation, Value value) {
  return all({load, expression("cmp", {{{NFTA_CMP_SREG, NFT_REG_1}, {NFTA_CMP_OP, operation}},
                                       {{NFTA_CMP_DATA, bytes_of(value)}}})});
}

Part meta(std::uint32_t key) { return expression("meta", {{{NFTA_META_KEY, key}, {NFTA_META_DREG, NFT_REG_1}}}); }

Part protocol(std::uint32_t operation, std::uint8_t number) {
  return compare(meta(NFT_META_L4PROTO), operation, number);
}

Part is_new() {
  return compare(expression("ct", {{{NFTA_CT_KEY, NFT_CT_STATE}, {NFTA_CT_DREG, NFT_REG_1}}}), NFT_CMP_EQ,
                 std::uint32_t{NF_CT_STATE_BIT(IP_CT_NEW)});
}

Part destination_port() {
  return expression("payload", {{{NFTA_PAYLOAD_BASE, NFT_PAYLOAD_TRANSPORT_HEADER},
                                 {NFTA_PAYLOAD_OFFSET, 2},
                                 {NFTA_PAYLOAD_LEN, 2},
                                 {NFTA_PAYLOAD_DREG, NFT_REG_1}}});
}

// A packet from a bridge has not been routed yet.
Part outgoing_interface(std::uint32_t hook) {
  if (hook == NF_INET_LOCAL_OUT) return meta(NFT_META_OIF);
  return expression(
      "fib", {{{NFTA_FIB_RESULT, NFT_FIB_RESULT_OIF}, {NFTA_FIB_FLAGS, NFTA_FIB_F_DADDR}, {NFTA_FIB_DREG, NFT_REG_1}}});
}

Part refuse(std::uint32_t how = NFT_REJECT_ICMP_UNREACH) {
  return expression("reject", {{{NFTA_REJECT_TYPE, how}}, {}, {{NFTA_REJECT_ICMP_CODE, {ICMP_PORT_UNREACH}}}});
}

Part enqueue() { return expression("queue", {{}, {}, {{NFTA_QUEUE_NUM, bytes_of(htons(syn_queue_number))}}}); }

Part lead_to(std::uint16_t port) {
  const auto load = [](std::uint32_t target, const std::string& value) {
    return expression("immediate", {{{NFTA_IMMEDIATE_DREG, target}}, {{NFTA_IMMEDIATE_DATA, value}}});
  };
  return all({load(NFT_REG_1, bytes_of(htonl(guest_address))), load(NFT_REG_2, bytes_of(htons(port))),
              expression("nat", {{{NFTA_NAT_TYPE, NFT_NAT_DNAT},
                                  {NFTA_NAT_FAMILY, NFPROTO_IPV4},
                                  {NFTA_NAT_REG_ADDR_MIN, NFT_REG_1},
                                  {NFTA_NAT_REG_PROTO_MIN, NFT_REG_2}}})});
}

class Ruleset {
 public:
  Ruleset() {
    out_.begin(NFNL_MSG_BATCH_BEGIN, 0, NFNL_SUBSYS_NFTABLES);
    begin(NFT_MSG_NEWTABLE);
    out_.put_text(NFTA_TABLE_NAME, table);
  }

  void add_chain(const std::string& name, const char* type, std::uint32_t hook, int priority) {
    chain_ = name;
    begin(NFT_MSG_NEWCHAIN);
    out_.put_text(NFTA_CHAIN_TABLE, table);
    out_.put_text(NFTA_CHAIN_NAME, name);
    out_.put_text(NFTA_CHAIN_TYPE, type);
    out_.put_nested(NFTA_CHAIN_HOOK, [&] {
      out_.put_number(NFTA_HOOK_HOOKNUM, hook);
      out_.put_number(NFTA_HOOK_PRIORITY, static_cast<std::uint32_t>(priority));
    });
  }

  void add_rule(const std::vector<Part>& parts) {
    begin(NFT_MSG_NEWRULE, NLM_F_APPEND);
    out_.put_text(NFTA_RULE_TABLE, table);
    out_.put_text(NFTA_RULE_CHAIN, chain_);
    out_.put_nested(NFTA_RULE_EXPRESSIONS, [&] { all(parts)(out_); });
  }

  void install() {
    out_.begin(NFNL_MSG_BATCH_END, 0, NFNL_SUBSYS_NFTABLES);
    out_.send(make_socket(AF_NETLINK, SOCK_RAW, NETLINK_NETFILTER), "install the network's rules");
  }

 private:
  void begin(int type, int flags = 0) {
    out_.begin(NFNL_SUBSYS_NFTABLES << 8 | type, NLM_F_CREATE | NLM_F_ACK | flags);
  }

  NetfilterMessages out_;
  std::string chain_;
};

}  // namespace

void install_rules(unsigned default_interface, uid_t agent) {
  const auto tcp = protocol(NFT_CMP_EQ, IPPROTO_TCP);
  const auto udp = protocol(NFT_CMP_EQ, IPPROTO_UDP);
  Ruleset rules;
  for (const std::uint32_t hook : {NF_INET_LOCAL_OUT, NF_INET_PRE_ROUTING}) {
    const std::string origin = hook == NF_INET_LOCAL_OUT ? "own" : "bridged";
    const auto interface = outgoing_interface(hook);
    const auto leaving = all({is_new(), compare(interface, NFT_CMP_EQ, default_interface)});

    rules.add_chain(origin + "_gate", "filter", hook, gate_priority);
    rules.add_rule({leaving, tcp, compare(meta(NFT_META_MARK), NFT_CMP_EQ, refusal_mark), refuse(NFT_REJECT_TCP_RST)});
    rules.add_rule({leaving, tcp, enqueue()});
    rules.add_rule({leaving, udp, compare(destination_port(), NFT_CMP_NEQ, htons(dns_port)), refuse()});
    rules.add_rule({leaving, protocol(NFT_CMP_NEQ, IPPROTO_TCP), protocol(NFT_CMP_NEQ, IPPROTO_UDP), refuse()});
    if (hook == NF_INET_LOCAL_OUT) {
      rules.add_rule({is_new(), compare(meta(NFT_META_SKUID), NFT_CMP_EQ, agent),
                      compare(interface, NFT_CMP_NEQ, loopback_interface),
                      compare(interface, NFT_CMP_NEQ, default_interface), refuse()});
    }

    rules.add_chain(origin + "_relay", "nat", hook, translation_priority);
    rules.add_rule({leaving, tcp, lead_to(relay_port)});
    rules.add_rule({leaving, udp, lead_to(dns_port)});
  }
  rules.install();
}

}  // namespace sandglass
