#include "supervisor/keeper/cache.hpp"

#include <unistd.h>

#include "common/base/text.hpp"

namespace sandglass {
namespace {

constexpr std::string_view cache_script =
#include "cache.sh.inc"
    ;
constexpr int exit_unchanged = 3;

CommandSpec cache_command(const std::string& action) {
  return {.argv = {"sh", "-c", std::string(cache_script), "cache", action},
          .user = runner_user,
          .timeout = 5min,
          .input = action == "restore",
          .raw = true};
}

}  // namespace

void Cache::restore(const Callback& on_done) {
  if (!premises_.cache) return on_done();
  restoring_.emplace(guest_, cache_command("restore"), std::move(premises_.cache), nullptr,
                     [this, on_done](const CommandResult& result, const std::string& /*errors*/) {
                       note(result.succeeded() ? "restored the project's dependency cache"
                                               : "the dependency cache was not restored: tar " + describe(result));
                       on_done();
                     });
}

void Cache::save(const Callback& on_done) {
  draft_ = open_file(".", O_WRONLY | O_TMPFILE, 0600, premises_.directory);
  scanner_.emplace(redactor_.secrets(), Shapes::keep);
  saving_.emplace(
      guest_, cache_command("save"), Fd(), [this](std::string_view piece) { take(piece); },
      [this, on_done](const CommandResult& result, const std::string& /*errors*/) {
        if (!result.succeeded() && !problem_) problem_ = "tar " + describe(result);
        if (result.exit_code != exit_unchanged) keep();
        draft_.reset();
        on_done();
      });
}

void Cache::take(std::string_view piece) {
  const auto limit = premises_.orders.config.snapshots.cache;
  size_.bytes += piece.size();
  if (size_ > limit) problem_ = "it is larger than " + to_text(limit) + " (snapshots.cache)";
  if (problem_) return;
  try {
    // Only what has passed the scan is written, so not even the draft holds a secret.
    write_all(draft_.get(), scanner_->feed(piece));
  } catch (const Error& error) {
    problem_ = error.what();
  }
}

void Cache::keep() {
  try {
    if (!problem_) write_all(draft_.get(), scanner_->finish());
    if (scanner_->matches() > 0) problem_ = "a secret is in it";
    if (problem_) throw Error(Code::conflict, *problem_);
    check(::linkat(AT_FDCWD, path_of(draft_.get()).c_str(), premises_.directory, keeper_file::new_cache,
                   AT_SYMLINK_FOLLOW),
          "keep it");
    note("stored " + to_text(size_) + " as the project's dependency cache");
  } catch (const Error& error) {
    note(std::string("the dependency cache was not stored: ") + error.what());
  }
}

void Cache::note(const std::string& line) { log_.add(0, LogKind::note, redactor_(line)); }

}  // namespace sandglass
