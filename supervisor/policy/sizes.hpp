// Rules about the size of a VM, and its price.
#pragma once

#include "supervisor/spec/team.hpp"

namespace sandglass {

struct Allocation {
  std::string size_class;  // "custom" if it is none of the classes.
  Size size;
  std::optional<double> price;  // An hour.
};

// All of it, and what is really free.
struct HostRoom {
  ByteSize memory;
  ByteSize disk;
  ByteSize free_memory;
  ByteSize free_disk;
};

// What a request gets, which may be more than it asked for. Throws if it cannot be had.
Allocation allocate(const std::optional<SizeRequest>& request, const Config& config);

// What the guests' memory may add up to.
ByteSize memory_for_guests(const HostRoom& host, const HostRules& rules);
// Says why a VM of this size could not start even if it were the only one.
std::optional<std::string> reason_too_large(const Size& size, const Plan& plan, const HostRoom& host,
                                            const HostRules& rules);

// Every class, smallest first.
std::vector<ClassOffer> class_offers(const Config& config, const Plan& plan, const HostRoom& host);

// Such as "2 cores, 4 GB of memory and 30 GB of disk".
std::string describe(const Size& size);

}  // namespace sandglass
