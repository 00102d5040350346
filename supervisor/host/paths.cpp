#include "supervisor/host/paths.hpp"

#include <cstdlib>
#include <filesystem>

#include "common/base/error.hpp"
#include "common/base/files.hpp"

namespace sandglass {
namespace {

namespace fs = std::filesystem;

std::string setting(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::string chosen_directory(const char* variable, const char* xdg_variable, const char* below_home) {
  if (const auto chosen = setting(variable); !chosen.empty()) return fs::absolute(chosen);
  if (const auto xdg = setting(xdg_variable); xdg.starts_with('/')) return xdg + "/sandglass";
  if (const auto home = setting("HOME"); home.starts_with('/')) return home + below_home + "/sandglass";
  throw Error(Code::invalid_argument, std::string("HOME is not set; set it or ") + variable);
}

fs::path program_directory() { return fs::read_symlink("/proc/self/exe").parent_path(); }

}  // namespace

std::string home_directory() { return chosen_directory("SANDGLASS_HOME", "XDG_STATE_HOME", "/.local/state"); }

std::string images_directory() { return chosen_directory("SANDGLASS_IMAGES", "XDG_DATA_HOME", "/.local/share"); }

bool uses_service() { return setting("SANDGLASS_HOME").empty() && file_exists(service_socket); }

std::string own_program(const std::string& name) { return program_directory() / name; }

// An installation has a link to them beside the programs. A build folder lies in the source.
std::string recipes_directory() {
  const auto link = program_directory() / "recipes";
  return file_exists(link) ? fs::canonical(link) : program_directory().parent_path() / "images";
}

}  // namespace sandglass
