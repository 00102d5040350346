// Who makes a request, and what they can reach.
#pragma once

#include "supervisor/spec/records.hpp"

namespace sandglass {

// A part that is left out means any.
struct Scope {
  std::optional<std::string> account;
  std::optional<std::string> project;

  bool covers(const auto& record) const {
    return (!account || account == record.account) && (!project || project == record.project);
  }
};

// The default is the operator, who comes through the home's socket and has no key.
struct Principal {
  std::string account = local_account;
  std::optional<std::string> project;
  std::optional<std::string> key;  // Its id.

  bool is_operator() const { return !key; }
  Scope scope() const { return is_operator() ? Scope{} : Scope{account, project}; }
  // As the audit log has it.
  std::string name() const { return key ? "key " + *key : "operator"; }
};

}  // namespace sandglass
