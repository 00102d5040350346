// TLS and HTTP are judged the same way however the bytes arrive, and none is cleared before a server is named.
#include <algorithm>

#include "supervisor/net/host_pattern.hpp"
#include "tests/fuzz/fuzz.hpp"
#include "tests/unit/net/samples.hpp"

namespace sandglass {

std::vector<std::string> fuzz_seeds() {
  const auto name = net_test::name_extension({"example.com"});
  return {net_test::tls_hello(name) + "more", net_test::tls_hello(name, 20),
          "POST /a HTTP/1.1\r\nHost: a.org:80\r\nContent-Length: 2\r\n\r\nabGET / HTTP/1.0\r\nHost: b.org\r\n\r\n",
          "PUT / HTTP/1.1\r\nHost: a.org\r\nTransfer-Encoding: chunked\r\n\r\n2;x\r\nab\r\n0\r\n\r\n"};
}

void fuzz(std::string_view input) {
  const auto whole = net_test::inspect(input);
  require(whole.cleared <= input.size() && (whole.cleared == 0 || !whole.names.empty()));
  require(std::ranges::all_of(whole.names, [](const auto& name) { return domain_name(name).has_value(); }));
  require(net_test::inspect(input, input.size() % 13 + 1) == whole);
  // What was cleared stands by itself: it was not let through on the strength of later bytes.
  const auto passed = net_test::inspect(input.substr(0, whole.cleared));
  require(!passed.failed && passed.cleared == whole.cleared);
}

}  // namespace sandglass
