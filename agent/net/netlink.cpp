#include "agent/net/netlink.hpp"

#include <arpa/inet.h>
#include <linux/netfilter.h>
#include <linux/netfilter/nfnetlink.h>
#include <linux/netlink.h>

#include <array>

#include "common/base/error.hpp"

namespace sandglass {

void NetfilterMessages::begin(int type, int flags, int resource) {
  message_start_ = buffer_.size();
  buffer_ += bytes_of(nlmsghdr{0, static_cast<std::uint16_t>(type), static_cast<std::uint16_t>(NLM_F_REQUEST | flags)});
  buffer_ += bytes_of(nfgenmsg{NFPROTO_IPV4, NFNETLINK_V0, htons(static_cast<std::uint16_t>(resource))});
  measure_from(message_start_);
  if ((flags & NLM_F_ACK) != 0) ++answers_due_;
}

// Messages and attributes both start with their length, and ours are short and little-endian.
void NetfilterMessages::measure_from(std::size_t start) {
  buffer_.replace(start, 2, bytes_of(static_cast<std::uint16_t>(buffer_.size() - start)));
}

void NetfilterMessages::put(int attribute, const std::function<void()>& fill) {
  const auto start = buffer_.size();
  buffer_ += bytes_of(nlattr{0, static_cast<std::uint16_t>(attribute)});
  fill();
  measure_from(start);
  buffer_.resize(NLA_ALIGN(buffer_.size()));
  measure_from(message_start_);
}

void NetfilterMessages::put_number(int attribute, std::uint32_t number) {
  put_bytes(attribute, bytes_of(htonl(number)));
}

void NetfilterMessages::put_bytes(int attribute, std::string_view bytes) {
  put(attribute, [&] { buffer_ += bytes; });
}

void NetfilterMessages::put_nested(int attribute, const std::function<void()>& fill) {
  put(attribute | NLA_F_NESTED, fill);
}

void NetfilterMessages::send(const Fd& socket, std::string_view action) {
  check(::send(socket.get(), buffer_.data(), buffer_.size(), 0), action);
  for (; answers_due_ > 0; --answers_due_) {
    std::array<char, sizeof(nlmsghdr) + sizeof(nlmsgerr)> answer{};
    check(::recv(socket.get(), answer.data(), answer.size(), MSG_DONTWAIT), action);
    const int error = value_at<nlmsgerr>({answer.data(), answer.size()}, sizeof(nlmsghdr)).error;
    if (error != 0) throw_errno(action, {}, -error);
  }
}

std::map<int, std::string_view> attributes_of(std::string_view message) {
  std::map<int, std::string_view> attributes;
  for (auto offset = sizeof(nlmsghdr) + sizeof(nfgenmsg); offset + sizeof(nlattr) <= message.size();) {
    const auto header = value_at<nlattr>(message, offset);
    if (header.nla_len < sizeof header) break;
    attributes[header.nla_type & NLA_TYPE_MASK] =
        message.substr(offset + sizeof header, header.nla_len - sizeof header);
    offset += NLA_ALIGN(header.nla_len);
  }
  return attributes;
}

}  // namespace sandglass
