#include "supervisor/image/lifecycle.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "common/base/files.hpp"

namespace sandglass {
namespace {

// The current image, and those that rollbacks can return to.
constexpr std::size_t images_remembered = 4;

std::optional<bool> passed_test(const ImageStore& store, const Image& image) {
  const auto report = read_file_if_present(test_report_path(store.directory(), image.digest));
  if (!report || report->empty()) return std::nullopt;
  return decode<TestReport>(*report, Encoding::json).passed;
}

ImageName pointer_for(const ImageStore& store, const Image& image) {
  return ImageName::read(store.directory(), image.name, image.architecture);
}

}  // namespace

std::vector<ImageStatus> image_statuses(const ImageStore& store) {
  std::vector<ImageStatus> statuses;
  std::set<std::string> names_seen;
  for (const auto& image : store.list()) {
    const auto name = pointer_for(store, image);
    auto standing = names_seen.insert(name.path).second ? Standing::candidate : Standing::old;
    if (std::ranges::count(name.digests, image.digest) > 0) standing = Standing::previous;
    if (name.points_at(image.digest)) standing = Standing::current;
    statuses.push_back({image, standing, passed_test(store, image)});
  }
  return statuses;
}

void record_test(const ImageStore& store, const TestReport& report) {
  const Fd lock = lock_store(store.directory());
  make_directories(store.directory() + "/tests");
  replace_file(test_report_path(store.directory(), report.digest), encode(report, Encoding::pretty_json), 0644);
}

void promote(const ImageStore& store, const Image& image) {
  const Fd lock = lock_store(store.directory());
  if (const auto passed = passed_test(store, image); passed != true) {
    throw Error(Code::conflict, fmt::format("the image {}; `sandglass image test {}` must pass first",
                                            passed ? "failed its test" : "has not been tested", image.digest));
  }
  auto name = pointer_for(store, image);
  std::erase(name.digests, image.digest);
  name.digests.insert(name.digests.begin(), image.digest);
  name.digests.resize(std::min(name.digests.size(), images_remembered));
  name.promoted = true;
  name.write();
}

Image roll_back(const ImageStore& store, const Image& current) {
  const Fd lock = lock_store(store.directory());
  auto name = pointer_for(store, current);
  if (!name.points_at(current.digest)) throw Error(Code::conflict, current.name + " does not point at that image");
  name.digests.erase(name.digests.begin());
  const auto earlier = name.digests.empty() ? std::nullopt : store.find(name.digests.front());
  if (!earlier) throw Error(Code::conflict, current.name + " has no earlier image to go back to");
  name.write();
  return *earlier;
}

}  // namespace sandglass
