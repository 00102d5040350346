// `sandglass mask`: the masker as a filter from standard input to standard output.
#pragma once

#include <string>

#include "common/mask/masker.hpp"

namespace sandglass {

// `secrets_file` holds a JSON array of strings. Returns the exit code, or throws an Error that shows no secret.
int run_mask(const std::string& secrets_file, Shapes shapes);

}  // namespace sandglass
