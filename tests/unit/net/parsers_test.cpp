#include <doctest/doctest.h>
#include <openssl/ssl.h>

#include <memory>

#include "supervisor/net/dns.hpp"
#include "supervisor/net/tls_hello.hpp"
#include "tests/unit/net/samples.hpp"

namespace sandglass::net_test {
namespace {

using namespace std::string_literals;

std::string with_byte(std::string bytes, std::size_t at, char byte) {
  bytes.at(at) = byte;
  return bytes;
}

std::string name_of_size(std::size_t size) {
  std::string name(size, 'a');
  for (std::size_t at = 63; at < size; at += 64) name[at] = '.';
  return name;
}

// Written to memory, not to a socket.
std::string openssl_hello(const char* name) {
  const std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> context(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  const std::unique_ptr<SSL, void (*)(SSL*)> client(SSL_new(context.get()), SSL_free);
  SSL_set_bio(client.get(), BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
  if (name != nullptr) SSL_set_tlsext_host_name(client.get(), name);
  SSL_connect(client.get());
  char* bytes = nullptr;
  const auto size = BIO_get_mem_data(SSL_get_wbio(client.get()), &bytes);
  return {bytes, static_cast<std::size_t>(size)};
}

void check_at_any_split(const std::string& bytes, const Inspection& expected) {
  CAPTURE(printable(bytes.substr(0, 200)));
  for (const std::size_t piece_size : {1UL, 7UL, bytes.size()}) CHECK(inspect(bytes, piece_size) == expected);
}

void check_nothing_clears(const std::string& bytes) {
  CAPTURE(printable(bytes.substr(0, 200)));
  for (const std::size_t piece_size : {1UL, bytes.size()}) {
    const auto result = inspect(bytes, piece_size);
    CHECK((result.failed && result.cleared == 0));
  }
}

TEST_CASE("a DNS answer repeats the question as it was spelt, and nothing that followed it") {
  const auto packet = dns_query("Ex.org");
  const auto query = DnsQuery::parse(packet + "additional records").value();
  CHECK((query.id == 0x1234 && query.name == "Ex.org" && query.type == DnsType::ipv4));
  CHECK(to_hex(query.response(DnsStatus::found, std::vector{0xcb007107U})) ==
        "123481800001000100000000" + to_hex(packet.substr(12)) + "c00c000100010000001e0004cb007107");
  CHECK(to_hex(query.response(DnsStatus::no_such_name)) == "123481830001000000000000" + to_hex(packet.substr(12)));
  CHECK(DnsQuery::parse(dns_query("ex.org", 28))->type == DnsType::ipv6);
}

TEST_CASE("a DNS answer fits 512 bytes with the longest name and any number of addresses") {
  const auto query = DnsQuery::parse(dns_query(name_of_size(253))).value();
  const auto response = query.response(DnsStatus::found, std::vector<std::uint32_t>(100));
  CHECK(response.size() <= 512);
  CHECK(response.size() == 12 + query.question.size() + 16UL * response.at(7));
}

TEST_CASE("a DNS packet that is cut short, or is not one plain question, is refused") {
  const auto packet = dns_query("ex.org");
  for (std::size_t size = 0; size < packet.size(); ++size) CHECK_FALSE(DnsQuery::parse(packet.substr(0, size)));
  CHECK_FALSE(DnsQuery::parse(with_byte(packet, 2, '\x81')));                                // A response.
  CHECK_FALSE(DnsQuery::parse(with_byte(packet, 2, '\x28')));                                // An update.
  CHECK_FALSE(DnsQuery::parse(with_byte(packet, 5, 2)));                                     // Two questions.
  CHECK_FALSE(DnsQuery::parse(with_byte(packet, packet.size() - 1, 3)));                     // Another class.
  CHECK_FALSE(DnsQuery::parse(packet.substr(0, 12) + "\xc0\x0c" + std::string(300, '\0')));  // A pointer to itself.
  CHECK_FALSE(DnsQuery::parse(dns_query(std::string(64, 'a'))));
  CHECK_FALSE(DnsQuery::parse(dns_query(name_of_size(254))));
}

TEST_CASE("OpenSSL's hello is incomplete until its last byte, and then gives its server name") {
  const auto hello = openssl_hello("api.example.com");
  for (std::size_t size = 0; size < hello.size(); ++size)
    CHECK(TlsHello::parse(hello.substr(0, size)).state == TlsHello::State::incomplete);
  CHECK(TlsHello::parse(hello).server_name == "api.example.com");
  const auto nameless = TlsHello::parse(openssl_hello(nullptr));
  CHECK((nameless.state == TlsHello::State::complete && nameless.server_name.empty()));
}

TEST_CASE("a TLS hello may be spread over records of any size") {
  for (const std::size_t size : {1, 3, 50})
    CHECK(TlsHello::parse(tls_hello(name_extension({"a.org"}), size)).server_name == "a.org");
}

TEST_CASE("a TLS hello that a server could read another way is malformed") {
  const auto name = name_extension({"a.org"});
  for (const auto& hello :
       {tls_hello(name + name_extension({"b.org"})), tls_hello(name_extension({"a.org", "b.org"})),
        tls_hello(name_extension({""})), tls_hello(name_extension({})), tls_hello(name + "\0\x10\0\x09"s),
        tls_hello(with_byte(name, 6, 1)), with_byte(tls_hello(name), 5, 2), with_byte(tls_hello(name, 10), 15, 23),
        "\x16\3\1\0\0"s + tls_hello(name)}) {
    CAPTURE(to_hex(hello));
    CHECK(TlsHello::parse(hello).state == TlsHello::State::malformed);
  }
}

TEST_CASE("TLS is held back until it names a server, and then all of it passes") {
  const auto hello = openssl_hello("a.org.");
  check_at_any_split(hello.substr(0, hello.size() - 1), {});
  check_at_any_split(hello + std::string(100'000, 'x'), {{"a.org"}, hello.size() + 100'000});
  check_nothing_clears(openssl_hello(nullptr));
  for (const auto& name : {"a.org\0.b.org"s, "a org"s, "203.0.113.7"s})
    check_nothing_clears(tls_hello(name_extension({name})));
}

TEST_CASE("the host of every HTTP request is found, and a body is not taken for a request") {
  const auto get = "GET / HTTP/1.1\r\nHost: body.org\r\n\r\n"s;
  const auto stream = "POST /a HTTP/1.0\r\nhost:A.org:80\r\nContent-Length: 34\r\n\r\n" + get +
                      "PUT /b HTTP/1.1\r\nHost: b.org\r\nTransfer-Encoding: Chunked\r\n\r\n22;x=y\r\n" + get +
                      "\r\n0\r\n\r\nOPTIONS * HTTP/1.1\r\nHost: c.org\r\n\r\n";
  check_at_any_split(stream, {{"A.org", "b.org", "c.org"}, stream.size()});
}

TEST_CASE("an HTTP request is held back until its head is whole") {
  const auto first = "GET / HTTP/1.1\r\nHost: a.org\r\n\r\n"s;
  check_at_any_split(first + "GET / HTTP/1.1\r\nHost: b.org\r\n", {{"a.org", "b.org"}, first.size()});
  check_at_any_split(first + "GET / HTTP/1.1\r\n\r\n" + first, {{"a.org"}, first.size(), true});
}

TEST_CASE("an HTTP request that a server could read another way is not passed on") {
  for (const char* line : {"GET http://b.org/ HTTP/1.1", "CONNECT b.org:443 HTTP/1.1", "PRI * HTTP/2.0", "GET /",
                           "GET  / HTTP/1.1", " GET / HTTP/1.1", "get / HTTP/1.1", "GET /\tx HTTP/1.1", "",
                           "SSH-2.0-OpenSSH_9.2", "POST / HTTP/1.0\r\nTransfer-Encoding: chunked"}) {
    check_nothing_clears(line + "\r\nHost: a.org\r\n\r\n"s);
  }
  for (const char* header :
       {"Host: b.org", "Host : b.org", " b.org", "X: y\nHost: b.org", "X: y\rHost: b.org", "Content-Length: -1",
        "Content-Length: 1, 1", "Content-Length: 1\r\nContent-Length: 1", "Content-Length: 99999999999999999999",
        "Transfer-Encoding: gzip, chunked", "Transfer-Encoding: chunked\r\nContent-Length: 0"}) {
    check_nothing_clears("POST / HTTP/1.1\r\nHost: a.org\r\n"s + header + "\r\n\r\n");
  }
  for (const char* host : {"", "a.org:80@b.org", "a.org, b.org", "a.org/b"})
    check_nothing_clears("GET / HTTP/1.1\r\nHost: "s + host + "\r\n\r\n");
}

TEST_CASE("chunks that a server could read another way are not passed on") {
  const auto head = "PUT / HTTP/1.1\r\nHost: a.org\r\nTransfer-Encoding: chunked\r\n\r\n"s;
  for (const char* size : {"0x1\r\n", "-1\r\n", " 1\r\n", "\r\n", "1\n", "10000000000000000\r\n"})
    check_at_any_split(head + size, {{"a.org"}, head.size(), true});
  check_at_any_split(head + "1\r\nab\r\n", {{"a.org"}, head.size() + 4, true});
  check_at_any_split(head + "0\r\nHost: b.org\r\n\r\n", {{"a.org"}, head.size() + 3, true});
}

TEST_CASE("the inspector holds back at most 32 KB") {
  const auto head = "GET / HTTP/1.1\r\nHost: a.org\r\nCookie: "s;
  const auto longest = head + std::string(32768 - head.size(), 'c');
  check_at_any_split(longest, {{"a.org"}});
  check_at_any_split(longest + "c", {{"a.org"}, 0, true});
}

}  // namespace
}  // namespace sandglass::net_test
