// --network and --allow.
#pragma once

#include "supervisor/cli/arguments.hpp"
#include "supervisor/spec/network.hpp"

namespace sandglass {

class NetworkOptions {
 public:
  void declare(Arguments& arguments);
  // Empty if neither was given.
  std::optional<NetworkPolicy> policy() const;

 private:
  std::optional<std::string> mode_;
  std::vector<std::string> allow_;
};

}  // namespace sandglass
