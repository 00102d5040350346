// A sandbox's variables and declared secrets.
#pragma once

#include "supervisor/keeper/protocol.hpp"

namespace sandglass {

struct Variables {
  Variables(const Orders& orders, bool has_own_certificates);

  // It replaces every variable of that name.
  void add_secret(const Variable& secret);

  std::vector<Variable> all;  // A later one outranks an earlier one of the same name.
  std::vector<std::string> declared;
};

// Every value that its records and logs must hide from the start.
std::vector<std::string> values_to_hide(const Orders& orders);

}  // namespace sandglass
