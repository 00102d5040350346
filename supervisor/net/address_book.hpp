// The addresses that the guest was given, and for which names. A guest has only IPv4, and private addresses of its
// own, so an internal host or one with only IPv6 gets a stand-in from 198.18.0.0/15. A public address is itself.
#pragma once

#include <deque>
#include <map>
#include <vector>

#include "supervisor/net/address.hpp"

namespace sandglass {

class AddressBook {
 public:
  struct Entry {
    Address address;
    std::vector<std::string> names;  // The latest first.
  };

  // What to tell the guest of these addresses of a name.
  std::vector<std::uint32_t> add(const std::string& name, std::vector<Address> addresses);
  // An address that was never given out stands for itself, with no name.
  Entry find(std::uint32_t in_guest) const;

 private:
  std::uint32_t stand_in_for(const Address& address);
  void make_room();

  std::map<std::uint32_t, Entry> entries_;
  std::map<Address, std::uint32_t> stand_ins_;
  std::deque<std::uint32_t> oldest_first_;
  std::uint32_t stand_ins_made_ = 0;
};

}  // namespace sandglass
