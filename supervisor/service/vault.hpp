// Holds secrets and environment values from submission until the VM is ready. They are in files in memory, which
// outlast the supervisor but not a reboot.
#pragma once

#include <set>

#include "supervisor/spec/sandbox_spec.hpp"

namespace sandglass {

struct Launch {
  SandboxSpec spec;
  StringMap secret_values;

  void fields(auto& field) {
    field.required("spec", spec);
    field("secret_values", secret_values);
  }
};

class Vault {
 public:
  explicit Vault(const std::string& home);

  void put(const std::string& id, const Launch& launch) const;
  std::optional<Launch> get(const std::string& id) const;
  void drop(const std::string& id) const;
  void drop_all_but(const std::set<std::string>& ids) const;

 private:
  std::string prefix_;
};

}  // namespace sandglass
