// The manual page and the shells' completions, both made from what the subcommands declare.
#pragma once

#include <span>
#include <string_view>

#include "supervisor/cli/arguments.hpp"
#include "supervisor/cli/signature.hpp"

namespace sandglass {

struct Subcommand {
  std::string_view name;
  int (*work)(Arguments&);
  const char* summary;
};

Signature signature_of(const Subcommand& subcommand);

// In roff.
std::string manual_page(std::span<const Subcommand> all);

// What the last of `words` may become, one a line, each with a tab and its description. Where there is nothing, the
// shell offers files.
std::string completions(std::span<const Subcommand> all, std::span<const std::string> words);

}  // namespace sandglass
