#pragma once

#include "supervisor/e2b/descriptions.hpp"

namespace sandglass::e2b {

// Waits for new sandboxes to be ready. If one fails or the caller leaves, nobody would learn their ids, so all go.
std::vector<Description> when_ready(const Call& call, const Sandboxes::Many& sandboxes, bool public_previews);
inline void reply_empty(const Call& call) { call.exchange.reply(204, "", ""); }

// The page that the query's `limit` and `nextToken` ask for. Items are sorted by a key, which serves as the token.
template <typename Item>
std::vector<Item> page_of(const Call& call, std::map<std::string, Item> by_key, bool ascending) {
  const auto after = call.exchange.query("nextToken");
  if (after && ascending) by_key.erase(by_key.begin(), by_key.upper_bound(*after));
  if (after && !ascending) by_key.erase(by_key.lower_bound(*after), by_key.end());
  std::vector<Item> page;
  for (const auto size = std::max(call.page_size(), 1U); page.size() < size && !by_key.empty();) {
    auto node = by_key.extract(ascending ? by_key.begin() : std::prev(by_key.end()));
    page.push_back(std::move(node.mapped()));
    call.exchange.set_header("X-Next-Token", by_key.empty() ? "" : node.key());
  }
  return page;
}

}  // namespace sandglass::e2b
