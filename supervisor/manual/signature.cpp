#include "common/base/text.hpp"
#include "common/wire/schema.hpp"
#include "supervisor/host/paths.hpp"
#include "supervisor/image/builder.hpp"
#include "supervisor/manual/manual.hpp"

namespace sandglass {

// A subcommand declares its parameters as it starts, and some do so in another program.
Signature signature_of(const Subcommand& subcommand) {
  std::vector argv{own_program("sandglass")};
  for (const auto word : split(subcommand.name, ' ')) argv.emplace_back(word);
  argv.emplace_back(describe_option);
  return decode<Signature>(run_host_tool(argv, "describe " + std::string(subcommand.name)), Encoding::json);
}

}  // namespace sandglass
