// What a guest's clients send, for the unit tests and as the fuzzers' seeds.
#pragma once

#include <string>
#include <vector>

#include "common/base/text.hpp"
#include "supervisor/net/inspector.hpp"

namespace sandglass::net_test {

inline std::string big_endian(std::size_t value, unsigned width) {
  std::string bytes;
  while (width-- > 0) bytes += static_cast<char>(value >> (8 * width));
  return bytes;
}

inline std::string with_length(std::string_view piece, unsigned width) {
  return big_endian(piece.size(), width).append(piece);
}

inline std::string dns_query(std::string_view name, unsigned type = 1) {
  auto packet = big_endian(0x1234'0100'0001, 6) + std::string(6, '\0');
  for (const auto label : split(name, '.')) packet += with_length(label, 1);
  return packet + '\0' + big_endian(type, 2) + big_endian(1, 2);
}

inline std::string name_extension(const std::vector<std::string>& names) {
  std::string list;
  for (const auto& name : names) list += '\0' + with_length(name, 2);
  return big_endian(0, 2) + with_length(with_length(list, 2), 2);
}

inline std::string tls_hello(const std::string& extensions, std::size_t record_size = 16384) {
  const auto body = "\3\3" + std::string(32, 'r') + with_length("", 1) + with_length("\x13\1", 2) +
                    with_length(big_endian(0, 1), 1) + with_length(extensions, 2);
  const auto message = '\1' + with_length(body, 3);
  std::string records;
  for (std::size_t at = 0; at < message.size(); at += record_size)
    records += "\x16\3\1" + with_length(message.substr(at, record_size), 2);
  return records;
}

struct Inspection {
  std::vector<std::string> names;
  std::uint64_t cleared = 0;
  bool failed = false;

  bool operator==(const Inspection&) const = default;
};

inline Inspection inspect(std::string_view bytes, std::size_t piece_size = std::string_view::npos) {
  std::vector<std::string> names;
  Inspector inspector([&](const std::string& name) { names.push_back(name); });
  for (std::size_t at = 0; at < bytes.size(); at += piece_size) inspector.feed(bytes.substr(at, piece_size));
  return {names, inspector.cleared(), inspector.has_failed()};
}

}  // namespace sandglass::net_test
