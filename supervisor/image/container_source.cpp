#include "supervisor/image/container_source.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "common/base/files.hpp"
#include "common/base/text.hpp"
#include "supervisor/host/sha256.hpp"
#include "supervisor/image/builder.hpp"
#include "supervisor/image/layout.hpp"

namespace sandglass {
namespace {

// Unpacked. It keeps a small layer that expands without end from filling the host's disk.
constexpr ByteSize largest_layer = 32_GiB;

struct Blob {
  std::string digest;

  void fields(auto& field) { field.required("digest", digest); }
  std::string file() const {
    if (!is_digest(digest)) throw Error(Code::invalid_argument, in_quotes(digest) + " is not a SHA-256 digest");
    return digest.substr(digest_prefix.size());
  }
};

struct OciManifest {
  Blob config;
  std::vector<Blob> layers;

  void fields(auto& field) {
    field.required("config", config);
    field("layers", layers);
  }
};

struct OciSettings {
  std::vector<std::string> env;
  std::string directory;
  std::string user;

  void fields(auto& field) {
    field("Env", env);
    field("WorkingDir", directory);
    field("User", user);
  }
};

struct OciLayers {
  std::vector<std::string> digests;

  void fields(auto& field) { field("diff_ids", digests); }
};

struct OciConfig {
  std::string architecture;
  std::string system;
  OciSettings settings;
  OciLayers layers;

  void fields(auto& field) {
    field("architecture", architecture);
    field("os", system);
    field("config", settings);
    field("rootfs", layers);
  }
};

// As with Docker, only a registry on this host may do without TLS.
bool is_on_loopback(std::string_view source) {
  return std::ranges::any_of(std::array{"docker://localhost:", "docker://127.0.0.1:", "docker://localhost/"},
                             [&](const char* start) { return source.starts_with(start); });
}

// skopeo takes what follows a colon for a tag, so it gets the file by a path that has none.
std::string with_transport(const std::string& source, const std::string& folder) {
  if (source.starts_with(registry_scheme)) return source;
  const auto link = folder + "/../source";
  check(::symlink(source.c_str(), link.c_str()), "make", link);
  if (std::filesystem::is_directory(source)) return "oci:../source";
  const auto listing = run_host_tool({"tar", "--list", "--force-local", "--file", source}, "read the archive");
  const bool dockers = std::ranges::any_of(
      split(listing, '\n'), [](auto name) { return name == "manifest.json" || name == "./manifest.json"; });
  return dockers ? "docker-archive:../source" : "oci-archive:../source";
}

void copy_image(const std::string& source, const std::string& architecture, const std::string& folder) {
  require_package("skopeo", "skopeo");
  make_directories(folder);
  std::vector<std::string> argv{"prlimit", fmt::format("--fsize={}", largest_layer.bytes), "env", "--chdir=" + folder};
  argv.insert(argv.end(), {"skopeo", "--override-os=linux", "--override-arch=" + architecture});
  argv.insert(argv.end(), {"--tmpdir=..", "--command-timeout=1h"});
  if (const char* file = std::getenv("CONTAINERS_REGISTRIES_CONF"))
    argv.insert(argv.end(), {"--registries-conf", file});
  argv.insert(argv.end(), {"copy", "--quiet", "--remove-signatures", "--dest-decompress"});
  if (is_on_loopback(source)) argv.emplace_back("--src-tls-verify=false");
  argv.insert(argv.end(), {with_transport(source, folder), "dir:."});
  run_host_tool(argv, "fetch " + printable(source));
}

// skopeo checks what it downloads, but takes an archive's layers on trust.
void verify_layer(const std::string& path, const std::string& digest, std::size_t number) {
  Sha256 hash;
  read_into(open_file(path, O_RDONLY).get(), [&](std::string_view piece) { hash.add(piece); });
  if (std::string(digest_prefix) + hash.finish() == digest) return;
  throw Error(Code::invalid_argument,
              fmt::format("layer {} is corrupt: it does not have the digest {}", number, printable(digest)));
}

}  // namespace

std::string image_name_for(const std::string& reference) {
  if (!reference.starts_with(registry_scheme)) return reference;
  auto words = reference.substr(reference.rfind('/') + 1, 40);
  std::ranges::replace_if(words, [](unsigned char byte) { return std::isalnum(byte) == 0 && byte != '.'; }, '-');
  return fmt::format("docker-{}-{}", words, sha256_of(reference).substr(0, 16));
}

std::vector<std::string> fetch_container(const std::string& source, const std::string& architecture,
                                         const std::string& folder) {
  copy_image(source, architecture, folder);
  const auto manifest = decode<OciManifest>(read_file(folder + "/manifest.json", 4_MiB), Encoding::json);
  const auto config = decode<OciConfig>(read_file(folder + "/" + manifest.config.file(), 4_MiB), Encoding::json);
  if (config.architecture != architecture || config.system != "linux") {
    throw Error(Code::invalid_argument,
                fmt::format("the image is for {}/{}, not linux/{}; choose with --arch", printable(config.system),
                            printable(config.architecture), architecture));
  }
  if (config.layers.digests.size() != manifest.layers.size()) {
    throw Error(Code::invalid_argument, "the image is corrupt: its manifest and its configuration list other layers");
  }
  write_file(folder + "/settings.json", encode(config.settings, Encoding::json));
  std::vector<std::string> files;
  for (const auto& layer : manifest.layers) {
    verify_layer(folder + "/" + layer.file(), config.layers.digests[files.size()], files.size() + 1);
    files.push_back(layer.file());
  }
  return files;
}

}  // namespace sandglass
