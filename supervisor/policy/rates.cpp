#include "supervisor/policy/rates.hpp"

#include <algorithm>

namespace sandglass {

Bucket bucket_of(std::string_view method, std::string_view pattern) {
  const auto has = [&](const char* part) { return pattern.find(part) != std::string_view::npos; };
  if (std::ranges::any_of(std::array{"/commands", "/cells", "/files", "/archive", "/push", "/tunnels", "/ssh-host-key"},
                          has))
    return Bucket::runtime;
  return method == "GET" ? Bucket::read : Bucket::management;
}

Allowance RateCounter::count(const Key& key, Bucket bucket, const Rates& rates, Timestamp now) {
  if (const Timestamp minute = std::chrono::floor<std::chrono::minutes>(now); minute != minute_) {
    *this = {};
    minute_ = minute;
  }
  auto& of_account = by_account_[{key.grant.account, bucket}];
  auto& of_key = by_key_[{key.id, bucket}];
  const auto allowance_of = [&](std::uint32_t limit, std::uint32_t used) {
    return Allowance{used < limit, limit, limit - std::min(used, limit), minute_ + 1min};
  };
  const std::array limits{rates.runtime, rates.read, rates.management};
  auto allowance = allowance_of(limits.at(static_cast<std::size_t>(bucket)), of_account);
  if (key.grant.rate)
    allowance = std::ranges::min(allowance, allowance_of(*key.grant.rate, of_key), {}, &Allowance::remaining);
  if (!allowance.granted) return allowance;
  ++of_account;
  ++of_key;
  --allowance.remaining;
  return allowance;
}

}  // namespace sandglass
