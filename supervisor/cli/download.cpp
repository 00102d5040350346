#include "supervisor/cli/download.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "common/archive/unpack.hpp"
#include "common/base/files.hpp"
#include "common/base/text.hpp"
#include "supervisor/host/compression.hpp"

namespace sandglass {
namespace {

namespace fs = std::filesystem;

bool is_archive(const std::string& target) { return target.ends_with(".tar.zst"); }

}  // namespace

void download_file(const std::string& target, mode_t mode, const std::function<void(const ByteSink&)>& produce) {
  if (struct stat old{}; ::stat(target.c_str(), &old) == 0 && !S_ISREG(old.st_mode)) {
    produce(sink_to(open_file(target, O_WRONLY).get()));  // Such as /dev/null, which must not be replaced.
    return;
  }
  const auto folder = fs::absolute(target).parent_path();
  make_directories(folder, 0777);
  const TemporaryDirectory drafts(folder / ".sandglass-");
  const auto draft = drafts.path() + "/file";
  produce(sink_to(open_file(draft, O_WRONLY | O_CREAT, mode).get()));
  check(::rename(draft.c_str(), target.c_str()), "write", target);
}

void download_folder(Api& api, const Request& tar_request, const std::string& target) {
  make_directories(target, 0777);
  unpack_tar([&](const ByteSink& sink) { api.call(tar_request, sink); },
             open_file(target, O_RDONLY | O_DIRECTORY).get());
}

void download_bundle(Api& api, const std::string& id, const std::string& target) {
  check_bundle_target(target);
  const Request request{"GET", sandbox_path(id, "/bundle")};
  Api::persist([&] {
    if (!is_archive(target)) {
      download_folder(api, request, target);
      return;
    }
    download_file(target, 0666, compressed([&](const ByteSink& sink) { api.call(request, sink); }));
  });
}

void check_bundle_target(const std::string& target) {
  for (const char* other : {".tar", ".tgz", ".gz", ".zip", ".xz"}) {
    if (!target.ends_with(other)) continue;
    throw Error(Code::invalid_argument, in_quotes(target) + ": a bundle is written as a folder or as a .tar.zst");
  }
  auto folder = fs::absolute(target.empty() ? throw Error(Code::invalid_argument, "--out needs a path") : target);
  if (is_archive(target)) folder = folder.parent_path();
  while (::access(folder.c_str(), F_OK) != 0 && errno == ENOENT) folder = folder.parent_path();
  check(::access((folder / ".").c_str(), W_OK), "write the bundle to", target);
}

}  // namespace sandglass
