// What `doctor` reports.
#pragma once

#include <fmt/core.h>

#include <algorithm>

#include "common/base/text.hpp"

namespace sandglass {

struct Finding {
  std::string check;
  std::string status;  // ok, warning or problem.
  std::string detail;

  std::string line() const { return fmt::format("{:8} {:12} {}\n", status, check, printable(detail)); }

  void fields(auto& field) {
    field("check", check);
    field("status", status);
    field("detail", detail);
  }
};

inline int exit_code_of(const std::vector<Finding>& findings) {
  return std::ranges::count(findings, "problem", &Finding::status) > 0 ? 1 : 0;
}

}  // namespace sandglass
