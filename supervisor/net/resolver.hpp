// Looks names up with the host's own resolver, which blocks, and so on threads.
#pragma once

#include <deque>
#include <map>
#include <vector>

#include "common/base/clock.hpp"
#include "common/base/fd.hpp"
#include "common/base/loop.hpp"
#include "supervisor/net/address.hpp"

namespace sandglass {

struct Resolution {
  std::vector<Address> addresses;
  bool failed = false;  // As against a name that does not exist.
};

class Resolver {
 public:
  using OnResolved = std::function<void(const Resolution&)>;

  explicit Resolver(Loop& loop) : loop_(loop) {}

  // `name` is a valid domain name. It may call back before it returns.
  void resolve(const std::string& name, OnResolved on_resolved);

 private:
  struct Lookup {
    std::vector<OnResolved> waiting;
    Fd result;
    std::optional<Watch> watch;
  };

  void start_lookups();
  void finish(const std::string& name);

  Loop& loop_;
  std::map<std::string, Lookup> lookups_;
  std::deque<std::string> queued_;
  std::size_t waiting_ = 0;
  std::map<std::string, std::pair<Instant, Resolution>> recent_;
};

std::vector<Address> own_addresses();

}  // namespace sandglass
