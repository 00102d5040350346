// Decisions only: no packet is sent to any address here.
#include "supervisor/net/rules.hpp"

#include "common/base/text.hpp"
#include "supervisor/net/address_book.hpp"
#include "tests/unit/policy/support.hpp"

namespace sandglass {
namespace {

constexpr const char* elsewhere = "203.0.113.7";

Address ip(std::string_view text) { return Address::parse(text).value(); }

NetworkPolicy allowing(std::vector<std::string> entries) { return {Reach::listed, std::move(entries)}; }

EgressRules rules_of(const NetworkPolicy& policy = {}, std::vector<std::string> internal = {},
                     const std::optional<NetworkPolicy>& step = {}) {
  return {{.internal_hosts = std::move(internal)}, policy, step, {ip("198.51.100.9"), ip("2001:db8::9")}};
}

std::string verdict(const EgressRules& rules, const char* name, std::string_view address, std::uint16_t port = 443,
                    const char* user = "root") {
  return rules.refuse({user, name, ip(address), port}).value_or("allowed");
}

void check_all(std::string_view addresses, const std::string& expected) {
  for (const auto& policy : {NetworkPolicy{}, allowing({"a.org", "0.0.0.0/0", "::/0"})}) {
    const auto rules = rules_of(policy);
    for (const auto address : split(addresses, ' ')) {
      CAPTURE(std::string(address));
      CHECK(verdict(rules, "", address) == expected);
      CHECK(verdict(rules, "a.org", address) == expected);
      CHECK(rules.refuse_answer("a.org", ip(address)).has_value() == (expected != "allowed"));
    }
  }
}

TEST_CASE("loopback, private, link-local and metadata addresses are refused whatever a sandbox allows") {
  check_all("127.0.0.0 127.0.0.1 127.255.255.255 ::1", "a loopback address");
  check_all("169.254.0.0 169.254.169.254 169.254.255.255 fe80::1 febf::1", "a link-local address");
  check_all(
      "10.0.0.0 10.255.255.255 172.16.0.0 172.31.255.255 192.168.0.0 192.168.255.255 100.64.0.0 100.127.255.255 "
      "100.100.100.200 168.63.129.16 fc00::1 fd00:ec2::254 fec0::1",
      "a private address");
  check_all("224.0.0.1 239.255.255.255 ff02::1", "a multicast address");
  check_all("0.0.0.0 0.1.2.3 192.0.0.192 198.18.0.1 198.19.255.255 240.0.0.1 255.255.255.255 :: 100::1",
            "a reserved address");
  check_all("198.51.100.9 2001:db8::9", "an address of the host itself");
}

TEST_CASE("the addresses just outside the refused ranges are allowed") {
  check_all(
      "1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 126.255.255.255 128.0.0.0 169.253.255.255 "
      "169.255.0.0 172.15.255.255 172.32.0.0 192.167.255.255 192.169.0.0 198.17.255.255 198.20.0.0 223.255.255.255 "
      "198.51.100.10 2001:db8::a",
      "allowed");
}

TEST_CASE("an IPv4 address is no more open inside an IPv6 address") {
  check_all("::ffff:127.0.0.1 ::FFFF:7f00:1 64:ff9b::127.0.0.1 2002:7f00:1::1", "a loopback address");
  check_all("::ffff:169.254.169.254 64:ff9b::a9fe:a9fe 2002:a9fe:a9fe::", "a link-local address");
  check_all("::ffff:10.0.0.1 64:ff9b::10.0.0.1 2002:a00:1::1", "a private address");
  check_all("::ffff:198.51.100.9 64:ff9b::198.51.100.9 2002:c633:6409::1", "an address of the host itself");
  // IPv4-compatible, translated, a local NAT64 prefix and Teredo.
  check_all("::127.0.0.1 ::ffff:0:127.0.0.1 64:ff9b:1::a00:1 2001:0:cb00:7107::80ff:fffe", "a reserved address");
  check_all("::ffff:203.0.113.7 64:ff9b::203.0.113.7 2002:cb00:7107::1", "allowed");
}

TEST_CASE("only ports 443 and 80 are open, and to agent only 443") {
  const auto rules = rules_of();
  CHECK(verdict(rules, "", elsewhere, 80, "runner") == "allowed");
  CHECK(verdict(rules, "", elsewhere, 443, "agent") == "allowed");
  CHECK(verdict(rules, "", elsewhere, 80, "agent") == "the user agent may use only port 443");
  for (const std::uint16_t port : {0, 22, 53, 8443})
    CHECK(verdict(rules, "", elsewhere, port) == "only ports 443 and 80 are open");
}

TEST_CASE("an operator's exception opens only its own host and port") {
  const auto rules = rules_of({}, {"mirror.corp", "db.corp:5432", "10.1.0.0/16", "[fd00::5]:8080"});
  CHECK(verdict(rules, "Mirror.corp", "10.0.0.5", 80) == "allowed");
  CHECK(verdict(rules, "mirror.corp", "10.0.0.5", 22) == "a private address");
  CHECK(verdict(rules, "other.corp", "10.0.0.5") == "a private address");
  CHECK(verdict(rules, "", "10.0.0.5") == "a private address");
  CHECK(verdict(rules, "db.corp", "10.0.0.6", 5432) == "allowed");
  CHECK(verdict(rules, "db.corp", "10.0.0.6", 443) == "a private address");
  CHECK(verdict(rules, "db.corp", "10.0.0.6", 5432, "agent") == "the user agent may use only port 443");
  CHECK(verdict(rules, "", "10.1.255.255") == "allowed");
  CHECK(verdict(rules, "", "10.2.0.0") == "a private address");
  CHECK(verdict(rules, "", "fd00::5", 8080) == "allowed");
  CHECK_FALSE(rules.refuse_answer("db.corp", ip("10.0.0.6")));
  CHECK(rules.refuse_answer("other.corp", ip("10.0.0.6")) == "it resolves to a private address");
}

TEST_CASE("an operator's exception does not widen a sandbox's policy") {
  CHECK(verdict(rules_of({Reach::none}, {"mirror.corp"}), "mirror.corp", "10.0.0.5") == "the sandbox has no network");
  CHECK(verdict(rules_of(allowing({"a.org"}), {"mirror.corp"}), "mirror.corp", "10.0.0.5") ==
        "not on the sandbox's allow-list");
}

TEST_CASE("a step narrows the sandbox's policy and never widens it") {
  const auto rules = rules_of(allowing({"a.org", "b.org"}), {}, allowing({"b.org", "c.org"}));
  CHECK(rules.refuse_lookup("a.org") == "not on the step's allow-list");
  CHECK_FALSE(rules.refuse_lookup("b.org"));
  CHECK(rules.refuse_lookup("c.org") == "not on the sandbox's allow-list");
  CHECK(rules_of({Reach::none}, {}, NetworkPolicy{}).refuse_lookup("a.org") == "the sandbox has no network");
  CHECK(verdict(rules_of({}, {}, NetworkPolicy{Reach::none}), "", elsewhere) == "the step has no network");
  CHECK(verdict(rules_of(allowing({})), "a.org", elsewhere) == "not on the sandbox's allow-list");
}

TEST_CASE("what is allowed only by its name must name its server") {
  const Target target{"root", "a.org", ip(elsewhere), 443};
  CHECK(rules_of(allowing({"a.org"})).rests_on_name(target));
  CHECK_FALSE(rules_of(allowing({"203.0.113.0/24"})).rests_on_name(target));
  CHECK_FALSE(rules_of().rests_on_name(target));
  CHECK(rules_of({}, {"a.org"}).rests_on_name({"root", "a.org", ip("10.0.0.5"), 443}));
}

TEST_CASE("a domain matches itself, and a wildcard only what is beneath it") {
  const auto exact = HostPattern::parse(" Example.COM. ").value();
  const auto wildcard = HostPattern::parse("*.example.com").value();
  CHECK((exact.matches("example.com") && !wildcard.matches("example.com")));
  for (const char* name : {"a.example.com", "a.b.example.com"}) CHECK((wildcard.matches(name) && !exact.matches(name)));
  for (const char* name : {"", "badexample.com", "example.com.a.org"})
    CHECK((!exact.matches(name) && !wildcard.matches(name)));
  CHECK_FALSE(exact.matches(ip(elsewhere)));
}

TEST_CASE("a range matches only addresses of its own family, and no name") {
  const auto range = HostPattern::parse("203.0.113.4/30").value();
  CHECK((range.matches(ip("203.0.113.4")) && range.matches(ip("::ffff:203.0.113.7"))));
  CHECK((!range.matches(ip("203.0.113.3")) && !range.matches(ip("203.0.113.8")) && !range.matches("")));
  CHECK_FALSE(HostPattern::parse("::/0")->matches(ip(elsewhere)));
  CHECK_FALSE(HostPattern::parse("0.0.0.0/0")->matches(ip("2001:db8::1")));
}

TEST_CASE("a malformed host pattern is refused by name") {
  for (const char* entry : {"",           "*",           "*.",          "a.*.org",     "*a.org",
                            ".a.org",     "a..org",      "a b.org",     "é.org",       "https://a.org",
                            "a.org/path", "a.org:0",     "a.org:65536", "127.1",       "0x7f000001",
                            "2130706433", "0177.0.0.1",  "10.0.0.1/8",  "10.0.0.0/33", "10.0.0.0/",
                            "::/129",     "fe80::1%eth0"}) {
    CHECK_REFUSED(check_network(allowing({entry}), ""), in_quotes(entry) + " is not a domain");
  }
  CHECK(HostPattern::parse(std::string(63, 'a') + ".org"));
  CHECK_FALSE(HostPattern::parse(std::string(64, 'a') + ".org"));
  CHECK_REFUSED(check_network(allowing({"a.org:443"}), ""), "has a port");
}

TEST_CASE("wrong network settings are refused with their line") {
  CHECK_REFUSED(config_of("network:\n  internal_hosts: [a b]"), "config.yaml:2:20: \"a b\"");
  CHECK_REFUSED(config_of("network: {source_address: a.org}"), "is not an address");
  CHECK_REFUSED(config_of("network: {source_address: [192.0.2.1, 192.0.2.2]}"), "at most one");
  CHECK(config_of("network: {source_address: [192.0.2.1, '2001:db8::1']}").network.source_address.size() == 2);
}

TEST_CASE("the guest is given a stand-in for an internal or IPv6 address, and a public one as it is") {
  AddressBook book;
  CHECK(book.add("a.org", {ip("2001:db8::1"), ip(elsewhere)}) == std::vector{ip(elsewhere).ipv4()});
  for (const char* address : {"10.0.0.5", "2001:db8::1"}) {
    const auto given = book.add("b.org", {ip(address)}).at(0);
    CHECK(AddressRange::parse("198.18.0.0/15")->contains(Address::of_ipv4(given)));
    CHECK((book.find(given).address == ip(address) && book.find(given).names == std::vector<std::string>{"b.org"}));
  }
  CHECK(book.find(ip("10.0.0.5").ipv4()).names.empty());
}

}  // namespace
}  // namespace sandglass
