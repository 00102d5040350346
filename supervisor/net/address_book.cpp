#include "supervisor/net/address_book.hpp"

#include <algorithm>

#include "common/wire/messages.hpp"

namespace sandglass {
namespace {

constexpr std::size_t max_entries = 16384;
constexpr std::size_t max_names = 8;
constexpr std::uint32_t stand_in_count = 130'000;

}  // namespace

std::vector<std::uint32_t> AddressBook::add(const std::string& name, std::vector<Address> addresses) {
  if (std::ranges::any_of(addresses, &Address::is_ipv4)) std::erase_if(addresses, std::not_fn(&Address::is_ipv4));
  std::vector<std::uint32_t> given;
  for (const auto& address : addresses) {
    make_room();
    const auto in_guest =
        given.emplace_back(address.is_ipv4() && !special_kind(address) ? address.ipv4() : stand_in_for(address));
    if (!entries_.contains(in_guest)) oldest_first_.push_back(in_guest);
    auto& entry = entries_[in_guest];
    entry.address = address;
    std::erase(entry.names, name);
    entry.names.insert(entry.names.begin(), name);
    if (entry.names.size() > max_names) entry.names.pop_back();
  }
  return given;
}

AddressBook::Entry AddressBook::find(std::uint32_t in_guest) const {
  const auto entry = entries_.find(in_guest);
  return entry == entries_.end() ? Entry{Address::of_ipv4(in_guest)} : entry->second;
}

std::uint32_t AddressBook::stand_in_for(const Address& address) {
  auto& stand_in = stand_ins_[address];
  while (stand_in == 0) {
    const auto next = guest_address + 1 + stand_ins_made_++ % stand_in_count;
    if (!entries_.contains(next)) stand_in = next;
  }
  return stand_in;
}

void AddressBook::make_room() {
  if (entries_.size() < max_entries) return;
  stand_ins_.erase(entries_.extract(oldest_first_.front()).mapped().address);
  oldest_first_.pop_front();
}

}  // namespace sandglass
