#include "supervisor/keeper/status_file.hpp"

#include <unistd.h>

#include <cstdio>

#include "common/base/files.hpp"

namespace sandglass {
namespace {

constexpr const char* reserve_name = "status.json.reserve";
// What a status can gain between the first and the last.
constexpr std::size_t growth = 16384;
constexpr std::size_t growth_of_a_step = 1024;

}  // namespace

void StatusFile::write(const KeeperStatus& status) {
  const auto text = encode(status, Encoding::json);
  const bool is_last = status.progress.state >= SandboxState::paused;
  if (is_last && reserve_) {
    const Fd file = std::move(reserve_);
    write_all(file.get(), text);
    check(::ftruncate(file.get(), std::ssize(text)), "write", reserve_name);
    check(::renameat(directory_, reserve_name, directory_, keeper_file::status), "replace", keeper_file::status);
    return;
  }
  if (!is_last && !reserve_) {
    reserve_ = open_file(reserve_name, O_WRONLY | O_CREAT, 0600, directory_);
    const auto size = text.size() + growth + growth_of_a_step * status.progress.steps.size();
    if (const int error = ::posix_fallocate(reserve_.get(), 0, static_cast<off_t>(size)))
      throw_errno("write", reserve_name, error);
  }
  // Nothing has happened yet that a later supervisor would need to know.
  if (status.progress.state == SandboxState::booting) return;
  replace_file(keeper_file::status, text, 0600, directory_);
}

}  // namespace sandglass
