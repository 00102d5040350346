// Messages to and from netfilter. Distributions ship libmnl only as a shared library, which a static agent cannot use.
#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <string>

#include "common/base/fd.hpp"
#include "common/wire/frame.hpp"

namespace sandglass {

// What is missing reads as zero.
template <typename Value>
Value value_at(std::string_view bytes, std::size_t offset = 0) {
  Value value{};
  bytes.substr(std::min(offset, bytes.size())).copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

class NetfilterMessages {
 public:
  // Starts the next message. `resource` is a queue's number or a batch's subsystem.
  void begin(int type, int flags = 0, int resource = 0);

  // In network byte order, as netfilter wants.
  void put_number(int attribute, std::uint32_t number);
  void put_text(int attribute, const std::string& text) { put_bytes(attribute, {text.c_str(), text.size() + 1}); }
  void put_bytes(int attribute, std::string_view bytes);
  void put_nested(int attribute, const std::function<void()>& fill);

  // Throws if the kernel answers a message that asked for an answer with an error.
  void send(const Fd& socket, std::string_view action);

 private:
  void put(int attribute, const std::function<void()>& fill);
  void measure_from(std::size_t start);

  std::string buffer_;
  std::size_t message_start_ = 0;
  int answers_due_ = 0;
};

// The attributes of a message from the kernel, by type.
std::map<int, std::string_view> attributes_of(std::string_view message);

}  // namespace sandglass
