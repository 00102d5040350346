#include "supervisor/net/tls_hello.hpp"

#include "supervisor/net/byte_cursor.hpp"

namespace sandglass {
namespace {

constexpr std::uint32_t handshake_record = 22;
constexpr std::uint32_t client_hello = 1;
constexpr std::uint32_t server_name_extension = 0;

// Two names are refused, since a server might believe either.
TlsHello parse_body(std::string_view body) {
  ByteCursor hello(body);
  hello.take(2 + 32);                                              // The version and the random bytes.
  for (const std::size_t width : {1, 2, 1}) hello.counted(width);  // The session, ciphers and compression methods.
  ByteCursor extensions(hello.left() == 0 ? "" : hello.counted(2));
  TlsHello result{TlsHello::State::complete};
  while (extensions.left() > 0) {
    const auto type = extensions.number(2);
    ByteCursor extension(extensions.counted(2));
    if (type != server_name_extension) continue;
    ByteCursor names(extension.counted(2));
    if (!result.server_name.empty() || names.number(1) != 0) return {TlsHello::State::malformed};
    result.server_name = names.counted(2);
    if (result.server_name.empty() || names.left() + extension.left() > 0) return {TlsHello::State::malformed};
  }
  return hello.overrun() || extensions.overrun() || hello.left() > 0 ? TlsHello{TlsHello::State::malformed} : result;
}

}  // namespace

TlsHello TlsHello::parse(std::string_view bytes) {
  std::string message;
  for (ByteCursor records(bytes);;) {
    const auto type = records.number(1);
    records.take(2);
    const auto fragment = records.counted(2);
    if (records.overrun()) return {State::incomplete};
    if (type != handshake_record || fragment.empty()) return {State::malformed};
    ByteCursor handshake(message += fragment);
    if (handshake.number(1) != client_hello) return {State::malformed};
    const auto body = handshake.counted(3);
    if (!handshake.overrun()) return parse_body(body);
  }
}

}  // namespace sandglass
