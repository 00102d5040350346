// Passes the guest's DNS queries to the keeper, unread.
#pragma once

#include "common/wire/link.hpp"

namespace sandglass {

class Lookups {
 public:
  Lookups(Loop& loop, Link& link);

 private:
  class Query;

  void read();

  Link& link_;
  Fd socket_;
  Watch watch_;
  std::size_t open_ = 0;
};

}  // namespace sandglass
