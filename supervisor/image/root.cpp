#include "supervisor/image/root.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>

#include "common/base/files.hpp"
#include "common/base/text.hpp"
#include "supervisor/host/sha256.hpp"
#include "supervisor/image/builder.hpp"
#include "supervisor/image/kernel.hpp"

namespace sandglass {
namespace {

// Changed when this code makes something else of the same inputs.
constexpr std::string_view root_format = "root 1\n";

std::vector<NamedFile> read_files(const std::string& folder) {
  std::vector<NamedFile> files;
  for (const auto& name : list_directory(open_file(folder, O_RDONLY | O_DIRECTORY).get())) {
    files.push_back({name, read_file(fmt::format("{}/{}", folder, name))});
  }
  return files;
}

void write_files(const std::string& folder, const std::vector<NamedFile>& files) {
  make_directories(folder);
  for (const auto& file : files) write_sealed_file(folder + "/" + file.name, file.content);
}

std::vector<NamedFile> numbered(std::vector<NamedFile> files) {
  for (int number = 0; auto& file : files) file.name = fmt::format("{:04}-{}", number++, file.name);
  return files;
}

void make_filesystem(const RootInputs& inputs, const std::string& work, const Progress& progress) {
  const auto& recipe = inputs.recipe;
  write_files(work + "/builder", inputs.builder);
  write_files(work + "/scripts", numbered(recipe.scripts));
  std::vector<std::string> arguments{work + "/builder/make-root.sh", work, recipe.release, recipe.architecture};
  arguments.insert(arguments.end(), recipe.packages.begin(), recipe.packages.end());
  run_builder(arguments, progress);
}

StringMap read_packages(const std::string& path) {
  StringMap packages;
  const auto listing = read_file(path);
  for (const auto line : split(listing, '\n')) {
    const auto space = line.find(' ');
    packages.emplace(line.substr(0, space), line.substr(space + 1));
  }
  return packages;
}

ByteSize add_file(Sha256& hash, const std::string& path) {
  const Fd file = open_file(path, O_RDONLY);
  std::vector<char> buffer(1UL << 20U);
  ByteSize size;
  while (const auto count = read_some(file.get(), buffer)) {
    hash.add({buffer.data(), count});
    size.bytes += count;
  }
  return size;
}

RootManifest describe(const std::string& root, StringMap packages) {
  Sha256 hash;
  hash.add(encode(read_root_modules(root)));
  hash.add(sha256_of(read_file(root + "/kernel")));
  const auto size = add_file(hash, root + "/root");
  return {hash.finish(), size, std::move(packages)};
}

}  // namespace

RootInputs RootInputs::of(Recipe recipe, const std::string& recipes) {
  return {std::move(recipe), read_files(recipes + "/builder"), boot_modules()};
}

std::string RootInputs::key() const { return sha256_of(std::string(root_format) + encode(*this)); }

void build_root(const RootInputs& inputs, const std::string& work, const std::string& output,
                const Progress& progress) {
  require_build_tools();
  make_filesystem(inputs, work, progress);
  progress("unpacking the kernel and computing the digest");
  write_files(output + "/modules", collect_modules(work + "/kernel/modules", inputs.modules));
  write_sealed_file(output + "/kernel", unpack_kernel(read_file(work + "/kernel/vmlinuz")));
  check(std::rename((work + "/root").c_str(), (output + "/root").c_str()), "move", work + "/root");
  seal_file(output + "/root");
  const auto manifest = describe(output, read_packages(work + "/packages"));
  write_sealed_file(output + "/manifest.json", encode(manifest, Encoding::pretty_json));
}

RootManifest read_root_manifest(const std::string& root) {
  return decode<RootManifest>(read_file(root + "/manifest.json"), Encoding::json);
}

std::vector<NamedFile> read_root_modules(const std::string& root) { return read_files(root + "/modules"); }

void seal_file(const std::string& path) {
  const Fd file = open_file(path, O_RDONLY);
  check(::fchmod(file.get(), 0444), "set the mode of", path);
  check(::fsync(file.get()), "write", path);
}

void write_sealed_file(const std::string& path, std::string_view bytes) {
  write_file(path, bytes);
  seal_file(path);
}

}  // namespace sandglass
