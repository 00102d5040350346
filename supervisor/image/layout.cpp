#include "supervisor/image/layout.hpp"

#include <fmt/core.h>

#include <cstdio>
#include <filesystem>

#include "common/base/files.hpp"
#include "common/base/text.hpp"
#include "supervisor/host/architecture.hpp"
#include "supervisor/host/sha256.hpp"
#include "supervisor/image/root.hpp"

namespace sandglass {

std::string image_digest(const std::string& name, const std::string& root_digest, std::string_view agent,
                         const std::vector<ImageCheck>& checks) {
  return std::string(digest_prefix) + sha256_of(fmt::format("image {}\n{}\n{}\n{}\n{}", image_format, name, root_digest,
                                                            sha256_of(agent), encode(checks)));
}

bool is_digest(std::string_view text) {
  return text.starts_with(digest_prefix) && text.size() == digest_prefix.size() + 64 &&
         text.find_first_not_of("0123456789abcdef", digest_prefix.size()) == std::string_view::npos;
}

std::string image_folder(const std::string& store, const std::string& digest) {
  return store + "/images/" + digest.substr(digest_prefix.size());
}

std::string test_report_path(const std::string& store, const std::string& digest) {
  return store + "/tests/" + digest.substr(digest_prefix.size());
}

ImageManifest read_image_manifest(const std::string& store, const std::string& digest) {
  const auto folder = image_folder(store, digest);
  const auto text = read_file(folder + "/manifest.json");
  try {
    auto manifest = decode<ImageManifest>(text, Encoding::json);
    if (manifest.format > image_format) throw Error(Code::unavailable, "it was built by a newer Sandglass");
    manifest.image.kernel = folder + "/kernel";
    manifest.image.initramfs = folder + "/initramfs";
    manifest.image.root = folder + "/root";
    return manifest;
  } catch (const Error& error) {
    throw Error(Code::unavailable, fmt::format("cannot use the image in {}: {}; remove that folder and build again",
                                               folder, error.what()));
  }
}

std::vector<std::string> entries_of(const std::string& folder) {
  const Fd opened = open_if_present(folder, O_RDONLY | O_DIRECTORY);
  return opened ? list_directory(opened.get()) : std::vector<std::string>();
}

Fd lock_store(const std::string& store) {
  make_directories(store + "/locks");
  return lock_file(store + "/locks/.store");
}

ImageName ImageName::read(const std::string& path) {
  ImageName name{path};
  const auto text = read_file_if_present(path).value_or("");
  for (const auto line : split(text, '\n')) {
    if (is_digest(line)) name.digests.emplace_back(line);
    if (line == "promoted") name.promoted = true;
  }
  return name;
}

ImageName ImageName::read(const std::string& store, const std::string& name, const std::string& architecture) {
  return read(fmt::format("{}/names/{}{}", store, name, architecture == amd64 ? "" : "@" + architecture));
}

void ImageName::write() const {
  const auto folder = std::filesystem::path(path).parent_path();
  const std::string draft = folder / ".draft";
  make_directories(folder);
  remove_tree(draft);
  write_sealed_file(draft, join(digests, "\n") + (promoted ? "\npromoted\n" : "\n"));
  check(std::rename(draft.c_str(), path.c_str()), "make", path);
}

}  // namespace sandglass
