// What a subcommand takes, as data.
#pragma once

#include <string>
#include <vector>

namespace sandglass {

// As a subcommand's only argument, it has Arguments::parse print the parameters in JSON, for the manual and the
// completions.
constexpr const char* describe_option = "--describe";

struct Parameter {
  std::vector<std::string> names;  // Such as "-n" and "--limit", or "ID".
  bool takes_value = false;
  bool required = false;
  bool repeats = false;
  std::string help;

  bool is_option() const { return names.at(0).starts_with('-'); }

  void fields(auto& field) {
    field("names", names);
    field("takes_value", takes_value);
    field("required", required);
    field("repeats", repeats);
    field("help", help);
  }
};

struct Signature {
  std::vector<Parameter> parameters;
  bool takes_command = false;

  void fields(auto& field) {
    field("parameters", parameters);
    field("takes_command", takes_command);
  }
};

}  // namespace sandglass
