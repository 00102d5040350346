// The answer to any query that is taken fits a plain DNS packet, and holds the same question.
#include "supervisor/net/dns.hpp"

#include "tests/fuzz/fuzz.hpp"
#include "tests/unit/net/samples.hpp"

namespace sandglass {

std::vector<std::string> fuzz_seeds() {
  const auto label = std::string(62, 'a') + ".";
  return {net_test::dns_query("www.example.com"), net_test::dns_query(label + label + label + label + "b", 28)};
}

void fuzz(std::string_view input) {
  const auto query = DnsQuery::parse(input);
  if (!query) return;
  auto response = query->response(DnsStatus::found, std::vector<std::uint32_t>(input.size()));
  require(response.size() <= 512 && !DnsQuery::parse(response));
  response[2] = 0;  // The flag that makes it a response.
  const auto again = DnsQuery::parse(response);
  require(again && again->id == query->id && again->name == query->name && again->type == query->type);
}

}  // namespace sandglass
