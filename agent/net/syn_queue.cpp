#include "agent/net/syn_queue.hpp"

#include <netinet/ip.h>
#include <netinet/tcp.h>
// These come after the C library's, whose definitions they then leave alone.
#include <linux/netfilter.h>
#include <linux/netfilter/nfnetlink_queue.h>
#include <linux/netlink.h>

#include <array>

#include "agent/net/netlink.hpp"
#include "agent/net/rules.hpp"
#include "common/net/sockets.hpp"

namespace sandglass {
namespace {

constexpr std::uint32_t headers_size = 80;
constexpr std::uint32_t max_waiting = 16384;

constexpr int queue_message(int type) { return NFNL_SUBSYS_QUEUE << 8 | type; }

}  // namespace

SynQueue::SynQueue(Loop& loop, std::function<void(const Syn&)> on_syn)
    : socket_(make_socket(AF_NETLINK, SOCK_RAW | SOCK_NONBLOCK, NETLINK_NETFILTER)),
      watch_(loop, socket_.get()),
      on_syn_(std::move(on_syn)) {
  set_option(socket_, SOL_SOCKET, SO_RCVBUFFORCE, 8 << 20);
  set_option(socket_, SOL_NETLINK, NETLINK_NO_ENOBUFS, 1);
  NetfilterMessages out;
  out.begin(queue_message(NFQNL_MSG_CONFIG), NLM_F_ACK, syn_queue_number);
  out.put_bytes(NFQA_CFG_CMD, bytes_of(nfqnl_msg_config_cmd{.command = NFQNL_CFG_CMD_BIND}));
  out.put_bytes(NFQA_CFG_PARAMS, bytes_of(nfqnl_msg_config_params{htonl(headers_size), NFQNL_COPY_PACKET}));
  out.put_number(NFQA_CFG_QUEUE_MAXLEN, max_waiting);
  for (const int attribute : {NFQA_CFG_FLAGS, NFQA_CFG_MASK})
    out.put_number(attribute, NFQA_CFG_F_UID_GID | NFQA_CFG_F_GSO);
  out.send(socket_, "take the queue of new connections");
  watch_.when_readable([this] { read(); });
}

void SynQueue::read() {
  std::array<char, 1024> buffer;
  for (int turn = 0; turn < 64; ++turn) {
    const auto size = ::recv(socket_.get(), buffer.data(), buffer.size(), 0);
    if (size <= 0) break;
    const std::string_view message(buffer.data(), static_cast<std::size_t>(size));
    if (value_at<nlmsghdr>(message).nlmsg_type != queue_message(NFQNL_MSG_PACKET)) continue;
    auto attributes = attributes_of(message);
    const auto ip = value_at<iphdr>(attributes[NFQA_PAYLOAD]);
    const auto tcp = value_at<tcphdr>(attributes[NFQA_PAYLOAD], ip.ihl * 4UL);
    Syn syn{ntohl(value_at<std::uint32_t>(attributes[NFQA_PACKET_HDR])),
            {ntohl(ip.saddr), ntohl(ip.daddr), ntohs(tcp.source), ntohs(tcp.dest)}};
    if (!attributes[NFQA_UID].empty()) syn.uid = ntohl(value_at<std::uint32_t>(attributes[NFQA_UID]));
    // Connection tracking also calls a packet new if it has forgotten its connection.
    tcp.syn != 0 ? on_syn_(syn) : refuse(syn.packet);
  }
  watch_.when_readable([this] { read(); });
}

void SynQueue::allow(std::uint32_t packet, std::uint32_t mark) { judge(packet, NF_ACCEPT, mark); }

void SynQueue::refuse(std::uint32_t packet) { judge(packet, NF_REPEAT, refusal_mark); }

void SynQueue::drop(std::uint32_t packet) { judge(packet, NF_DROP, 0); }

void SynQueue::judge(std::uint32_t packet, std::uint32_t verdict, std::uint32_t mark) {
  NetfilterMessages out;
  out.begin(queue_message(NFQNL_MSG_VERDICT), 0, syn_queue_number);
  out.put_bytes(NFQA_VERDICT_HDR, bytes_of(nfqnl_msg_verdict_hdr{htonl(verdict), htonl(packet)}));
  out.put_number(NFQA_MARK, mark);
  out.send(socket_, "judge a new connection");
}

}  // namespace sandglass
