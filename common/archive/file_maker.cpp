#include "common/archive/file_maker.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <thread>

#include <utility>
#include "common/base/error.hpp"

namespace sandglass {
namespace {

// Each file of a batch may hold a folder open, and a process may have as few as 1,024 descriptors.
constexpr std::size_t batch_size = 128;
constexpr unsigned most_threads = 4;

}  // namespace

int Place::replace_by(const std::function<int()>& create) const {
  const int result = create();
  return check(result < 0 && errno == EEXIST && ::unlinkat(folder->get(), name(), 0) == 0 ? create() : result, "make",
               path);
}

void NewFile::make(const std::function<void(int file)>& fill) const {
  const Fd file(place.replace_by(
      [&] { return ::openat(place.folder->get(), place.name(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode); }));
  fill(file.get());
  const std::array<timespec, 2> times{{{.tv_nsec = UTIME_OMIT}, {.tv_sec = modified}}};
  ::futimens(file.get(), times.data());
}

void FileMaker::make_all(const Batch& batch) {
  for (const auto& [file, content] : batch) {
    file.make([&path = file.place.path, rest = std::string_view(content)](int made) mutable {
      while (!rest.empty()) rest.remove_prefix(check(::write(made, rest.data(), rest.size()), "write", path));
    });
  }
}

void FileMaker::add(NewFile file, std::string content) {
  static const auto threads = std::clamp(std::thread::hardware_concurrency(), 1U, most_threads);
  finish_with(file.place.path);
  unmade_.insert(file.place.path);
  gathering_.emplace_back(std::move(file), std::move(content));
  if (gathering_.size() < batch_size) return;
  if (running_.size() == threads) await_oldest();
  auto& started = running_.emplace_back(Running{std::exchange(gathering_, {})});
  started.done = std::async(std::launch::async, make_all, std::cref(started.batch));
}

void FileMaker::await_oldest() {
  running_.front().done.get();
  for (const auto& [file, content] : running_.front().batch) unmade_.erase(file.place.path);
  running_.pop_front();
}

void FileMaker::finish() {
  make_all(std::exchange(gathering_, {}));
  while (!running_.empty()) await_oldest();
  unmade_.clear();
}

void FileMaker::finish_with(const std::string& path) {
  if (unmade_.contains(path)) finish();
}

}  // namespace sandglass
