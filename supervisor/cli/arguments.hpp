// One subcommand's arguments. CLI11 stays behind this header.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace sandglass {

// A name with dashes is an option, and one without is positional. An option with no help is not listed.
class Arguments {
 public:
  Arguments(const std::string& subcommand, std::vector<std::string> words, const std::string& summary = {});
  ~Arguments();

  void flag(const std::string& name, bool& value, const std::string& help);
  void json_flag(bool& value) { flag("--json", value, "Print the result as JSON"); }
  void required(const std::string& name, std::string& value, const std::string& help);
  void optional(const std::string& name, std::optional<std::string>& value, const std::string& help);
  void repeated(const std::string& name, std::vector<std::string>& values, const std::string& help);
  // Takes what follows "--", untouched.
  void command(std::vector<std::string>& argv);

  // Throws if they are wrong. Exits after printing the help.
  void parse();

  const std::vector<std::string>& words() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace sandglass
