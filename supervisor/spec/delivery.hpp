// A run's place in the object store, which only one run can have.
#pragma once

#include <string>

namespace sandglass {

struct Delivery {
  std::string name;
  std::string claimant;  // Made up by the client, so that it can ask again.

  void fields(auto& field) {
    field.required("name", name);
    field.required("claimant", claimant);
  }
};

}  // namespace sandglass
