// How many requests an account, and a key, may make in a minute.
#pragma once

#include "supervisor/spec/team.hpp"

namespace sandglass {

enum class Bucket : std::uint8_t { runtime, read, management };
inline std::span<const std::string_view> names_of(Bucket /*tag*/) {
  static constexpr auto names = std::to_array<std::string_view>({"runtime", "read", "management"});
  return names;
}

// Work inside a sandbox is `runtime`. Of the rest, a GET is `read`.
Bucket bucket_of(std::string_view method, std::string_view pattern);

// Of the account's allowance and the key's, the one with less left.
struct Allowance {
  bool granted = true;
  std::uint32_t limit = 0;
  std::uint32_t remaining = 0;
  Timestamp reset;
};

// Counts by the clock's minutes. A refused request does not count.
class RateCounter {
 public:
  Allowance count(const Key& key, Bucket bucket, const Rates& rates, Timestamp now);

 private:
  using Counts = std::map<std::pair<std::string, Bucket>, std::uint32_t>;

  Timestamp minute_;
  Counts by_account_;
  Counts by_key_;
};

}  // namespace sandglass
