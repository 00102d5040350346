#include "supervisor/image/root.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>

#include "common/base/files.hpp"
#include "common/base/text.hpp"
#include "supervisor/host/architecture.hpp"
#include "supervisor/host/sha256.hpp"
#include "supervisor/image/builder.hpp"
#include "supervisor/image/kernel.hpp"

namespace sandglass {
namespace {

// Changed when this code makes something else of the same inputs.
constexpr std::string_view root_format = "root 2\n";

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

std::string as_lines(const std::vector<std::string>& items) { return join(items, "\n") + (items.empty() ? "" : "\n"); }

bool host_runs(const std::string& architecture) {
  const std::string emulator = architecture == arm64 ? "qemu-aarch64" : "qemu-x86_64";
  return architecture == host_architecture || file_exists("/proc/sys/fs/binfmt_misc/" + emulator);
}

void make_filesystem(const RootInputs& inputs, const std::string& work, const Progress& progress) {
  const auto& recipe = inputs.recipe;
  inputs.stage(work);
  std::vector<std::string> arguments{work + "/builder/make-root.sh", work, recipe.release, recipe.architecture};
  arguments.insert(arguments.end(), recipe.packages.begin(), recipe.packages.end());
  if (!host_runs(recipe.architecture)) {
    arguments.insert(arguments.begin(), {inputs.recipes + "/tools/emulate.sh", recipe.architecture, "bash"});
  }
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

}  // namespace

RootInputs RootInputs::of(Recipe recipe, const std::string& recipes, const BuildOptions& options) {
  recipe.architecture = options.architecture.value_or(host_architecture);
  if (options.release) recipe.release = checked_release(*options.release);
  return {std::move(recipe), read_files(recipes + "/builder"), boot_modules(), recipes};
}

void RootInputs::stage(const std::string& folder) const {
  write_files(folder + "/builder", builder);
  write_files(folder + "/scripts", numbered(recipe.scripts));
  write_files(folder, {{"wanted", as_lines(recipe.packages)},
                       {"containers", as_lines(recipe.containers)},
                       {"checks.json", encode(recipe.checks, Encoding::pretty_json)}});
  for (const auto& [name, specs] : recipe.conda) write_files(folder + "/conda", {{name, as_lines(specs)}});
  make_directories(folder + "/files");
  for (const auto& [name, content] : recipe.files) {
    const std::filesystem::path path = fmt::format("{}/files{}", folder, name);
    write_files(path.parent_path(), {{path.filename(), content}});
  }
}

std::string RootInputs::key() const { return sha256_of(std::string(root_format) + encode(*this)); }

void build_root(const RootInputs& inputs, const std::string& work, const std::string& output,
                const Progress& progress) {
  require_build_tools();
  if (!inputs.recipe.conda.empty()) require_tool("micromamba", "put it on PATH; it installs conda-forge's packages");
  if (!inputs.recipe.containers.empty()) require_package("skopeo", "skopeo");
  make_filesystem(inputs, work, progress);
  progress("unpacking the kernel and computing the digest");
  take_kernel(work + "/kernel", inputs.recipe.architecture, output);
  finish_root(work, output);
}

void take_kernel(const std::string& kernel, const std::string& architecture, const std::string& output) {
  const auto packed = read_beneath(kernel, "vmlinuz");
  write_files(output, {{"kernel", architecture == amd64 ? unpack_kernel(packed) : unpack_arm_kernel(packed)}});
  write_files(output + "/modules", collect_modules(kernel + "/modules", boot_modules()));
}

void share_kernel(const std::string& folder, const std::string& output) {
  make_directories(output + "/modules");
  link_file(folder + "/kernel", output + "/kernel");
  for (const auto& name : list_directory(open_file(folder + "/modules", O_RDONLY | O_DIRECTORY).get())) {
    link_file(fmt::format("{}/modules/{}", folder, name), fmt::format("{}/modules/{}", output, name));
  }
}

void finish_root(const std::string& work, const std::string& output) {
  check(std::rename((work + "/root").c_str(), (output + "/root").c_str()), "move", work + "/root");
  seal_file(output + "/root");
  const auto manifest = describe_root(output, read_packages(work + "/packages"));
  write_sealed_file(output + "/manifest.json", encode(manifest, Encoding::pretty_json));
}

RootManifest describe_root(const std::string& root, StringMap packages) {
  Sha256 hash;
  hash.add(encode(read_root_modules(root)));
  hash.add(sha256_of(read_file(root + "/kernel")));
  const auto size = add_file(hash, root + "/root");
  return {hash.finish(), wall_now(), size, std::move(packages)};
}

RootManifest read_root_manifest(const std::string& root) {
  return decode<RootManifest>(read_file(root + "/manifest.json"), Encoding::json);
}

std::vector<NamedFile> read_root_modules(const std::string& root) { return read_files(root + "/modules"); }

void link_file(const std::string& existing, const std::string& path) {
  check(::link(existing.c_str(), path.c_str()), "link to", existing);
}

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
