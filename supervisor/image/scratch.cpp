#include "supervisor/image/scratch.hpp"

#include <fmt/core.h>

#include <cstdio>

#include "common/base/error.hpp"
#include "common/base/files.hpp"
#include "supervisor/image/builder.hpp"

namespace sandglass {
namespace {

std::string lock_path(const std::string& store, const std::string& name) { return store + "/locks/" + name; }
std::string folder_path(const std::string& store, const std::string& name) { return store + "/scratch/" + name; }

Fd take_turn(const std::string& store, const std::string& name, const Progress& progress) {
  make_directories(store + "/locks");
  if (Fd lock = try_lock_file(lock_path(store, name))) return lock;
  progress(fmt::format("waiting for another build of {}", name));
  return lock_file(lock_path(store, name));
}

void remove_abandoned(const std::string& store) {
  for (const auto& name : list_directory(open_file(store + "/scratch", O_RDONLY | O_DIRECTORY).get())) {
    if (const Fd lock = try_lock_file(lock_path(store, name))) remove_build_folder(folder_path(store, name));
  }
}

}  // namespace

Scratch::Scratch(const std::string& store, const std::string& name, const Progress& progress)
    : lock_(take_turn(store, name, progress)), folder_(folder_path(store, name)) {
  remove_build_folder(folder_);
  make_directories(folder_);
  remove_abandoned(store);
}

Scratch::~Scratch() {
  try {
    remove_build_folder(folder_);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next build tries again, and reports it.
  }
}

void Scratch::publish(const std::string& entry, const std::string& destination) const {
  make_directories(destination.substr(0, destination.rfind('/')));
  if (std::rename(path(entry).c_str(), destination.c_str()) == 0 || errno == ENOTEMPTY || errno == EEXIST) return;
  throw_errno("make", destination);
}

}  // namespace sandglass
