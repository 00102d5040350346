#include "supervisor/image/garbage.hpp"

#include <fmt/core.h>
#include <sqlite3.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <set>

#include "common/base/files.hpp"
#include "common/base/text.hpp"
#include "supervisor/host/sha256.hpp"
#include "supervisor/image/lifecycle.hpp"
#include "supervisor/image/scratch.hpp"

namespace sandglass {
namespace {

using Names = std::set<std::string>;

std::string line_in(const std::string& file) { return std::string(trim(read_file_if_present(file).value_or(""))); }

// Those that lead somewhere. The others are removed.
std::vector<std::string> live_links(const std::string& folder) {
  std::vector<std::string> links;
  for (const auto& name : entries_of(folder)) {
    auto link = fmt::format("{}/{}", folder, name);
    open_if_present(link, O_PATH) ? links.push_back(std::move(link)) : remove_tree(link);
  }
  return links;
}

// The database may be another supervisor's, so it is only read.
void add_images_of_home(const std::string& home, Names& digests) {
  const auto path = home + "/sandglass.db";
  if (!open_if_present(path, O_PATH)) return;
  sqlite3* opened = nullptr;
  sqlite3_open_v2(path.c_str(), &opened, SQLITE_OPEN_READONLY, nullptr);
  const std::unique_ptr<sqlite3, decltype(&sqlite3_close)> database(opened, sqlite3_close);
  sqlite3_busy_timeout(opened, 5000);
  const auto add = [](void* set, int /*count*/, char** cells, char** /*columns*/) {
    if (cells[0] != nullptr) static_cast<Names*>(set)->insert(cells[0]);
    return 0;
  };
  constexpr const char* query = "SELECT json_extract(record, '$.image_digest') FROM sandboxes WHERE state != 'ended'";
  if (sqlite3_exec(opened, query, add, &digests, nullptr) == SQLITE_OK) return;
  throw Error(Code::unavailable, fmt::format("cannot tell which images the home {} uses: {}",
                                             std::filesystem::read_symlink(home).native(), sqlite3_errmsg(opened)));
}

class Collector {
 public:
  explicit Collector(const ImageStore& store)
      : store_(store), directory_(store.directory()), bin_(directory_, ".garbage", [](std::string_view /*line*/) {}) {}

  Garbage run() {
    const Fd lock = lock_store(directory_);
    for (const auto& home : live_links(directory_ + "/homes")) add_images_of_home(home, booted_);
    for (const auto& pin : live_links(directory_ + "/pins")) {
      pinned_.insert({line_in(pin + "/image"), line_in(pin + "/template")});
    }
    sweep_images();
    sweep_templates();
    sweep_roots();
    return garbage_;
  }

 private:
  // It leaves the store in one step, and its files are deleted once the store is unlocked.
  void discard(const std::string& path) {
    check(std::rename(path.c_str(), bin_.path(random_id(12)).c_str()), "remove", path);
  }

  void sweep_images() {
    for (const auto& [image, standing, passed_test] : image_statuses(store_)) {
      if (standing == Standing::current || standing == Standing::candidate) booted_.insert(image.digest);
      if (standing != Standing::old || booted_.contains(image.digest) || pinned_.contains(image.digest)) continue;
      remove_tree(test_report_path(directory_, image.digest));
      discard(image_folder(directory_, image.digest));
      garbage_.images.push_back(image.digest);
    }
  }

  // Only a finished template has the file `image`.
  void sweep_templates() {
    for (const auto& name : entries_of(directory_ + "/templates")) {
      const auto path = fmt::format("{}/templates/{}", directory_, name);
      if (name.find('.') != std::string::npos || pinned_.contains(name)) continue;
      if (booted_.contains(line_in(path + "/image"))) continue;
      discard(path);
      ++garbage_.templates;
    }
  }

  void sweep_roots() {
    for (const auto& key : entries_of(directory_ + "/roots")) {
      const auto path = fmt::format("{}/roots/{}", directory_, key);
      if (is_used(path + "/root")) continue;
      discard(path);
      ++garbage_.roots;
    }
  }

  bool is_used(const std::string& root) const {
    std::error_code missing;
    for (const auto& digits : entries_of(directory_ + "/images")) {
      if (std::filesystem::equivalent(root, fmt::format("{}/images/{}/root", directory_, digits), missing)) return true;
    }
    return false;
  }

  const ImageStore& store_;
  const std::string& directory_;
  Scratch bin_;
  Names booted_;  // Images whose templates are wanted too.
  Names pinned_;  // Digests and templates.
  Garbage garbage_;
};

}  // namespace

void register_home(const ImageStore& store, const std::string& home) {
  const auto link = fmt::format("{}/homes/{}", store.directory(), sha256_of(home).substr(0, 32));
  if (file_exists(link)) return;
  make_directories(store.directory() + "/homes");
  if (::symlink(home.c_str(), link.c_str()) != 0 && errno != EEXIST) throw_errno("make", link);
}

Garbage collect_garbage(const ImageStore& store) { return Collector(store).run(); }

}  // namespace sandglass
