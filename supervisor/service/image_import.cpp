#include "supervisor/service/image_import.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "common/archive/unpack.hpp"
#include "common/base/files.hpp"
#include "common/base/text.hpp"
#include "supervisor/host/architecture.hpp"
#include "supervisor/host/paths.hpp"
#include "supervisor/host/process.hpp"
#include "supervisor/image/builder.hpp"
#include "supervisor/image/container_source.hpp"
#include "supervisor/image/root.hpp"

namespace sandglass {
namespace {

namespace fs = std::filesystem;

enum class Kind : std::uint8_t { container, raw_disk, qcow2_disk };

// Converting a disk that names other files would copy those files of the host into the image.
void expect_self_contained(std::string_view header, const std::string& source) {
  const bool has_backing_file = header.substr(8, 8).find_first_not_of('\0') != std::string_view::npos;
  const bool has_data_file = header[7] >= 3 && (static_cast<unsigned char>(header[79]) & 4U) != 0;
  if (!has_backing_file && !has_data_file) return;
  throw Error(Code::invalid_argument, printable(source) + " depends on another file; flatten it with qemu-img convert");
}

Kind kind_of(const std::string& source) {
  if (source.starts_with(registry_scheme)) return Kind::container;
  if (!source.starts_with('/')) {
    throw Error(Code::invalid_argument, in_quotes(source) + " is neither docker://REF nor an absolute path");
  }
  if (file_exists(source + "/oci-layout")) return Kind::container;
  if (!file_exists(source)) throw Error(Code::not_found, printable(source) + " does not exist");
  std::string start(2048, '\0');
  if (fs::is_regular_file(source)) read_fully(open_file(source, O_RDONLY).get(), start);
  if (start.starts_with("QFI\xfb")) {
    expect_self_contained(start, source);
    return Kind::qcow2_disk;
  }
  if (start.substr(257, 5) == "ustar" || start.starts_with("\x1f\x8b")) return Kind::container;
  if (start.substr(510, 2) == "\x55\xaa" || start.substr(1080, 2) == "\x53\xef") return Kind::raw_disk;
  throw Error(Code::invalid_argument,
              printable(source) + " is not an OCI layout, an archive of a container image, or a raw or qcow2 disk");
}

class Import {
 public:
  Import(const ImageWork& work, const ImportRequest& request, std::string folder, std::string output)
      : work_(work),
        source_(request.source),
        architecture_(request.options.architecture.value_or(host_architecture)),
        folder_(std::move(folder)),
        input_(folder_ + "/input"),
        output_(std::move(output)) {}

  std::vector<ImageCheck> container() {
    work_.progress("fetching " + source_);
    const auto layers = fetch_container(source_, architecture_, input_);
    share_kernel(fs::path(base(architecture_).kernel).parent_path(), output_);
    open_workshop();
    std::string packages;
    for (std::size_t number = 1; const auto& layer : layers) {
      run(fmt::format("applying layer {} of {}", number, layers.size()),
          "/run/sandglass/agent apply-layer tree <" + layer);
      packages += fmt::format("layer:{:03} sha256:{}\n", number++, layer);
    }
    run("adding the users", "/run/sandglass/agent make-bootable tree <settings.json");
    take_root(packages);
    return {};
  }

  std::vector<ImageCheck> disk(Kind kind) {
    work_.progress("reading the disk");
    make_directories(input_);
    run_host_tool(
        {"qemu-img", "convert", "-f", kind == Kind::raw_disk ? "raw" : "qcow2", "-O", "raw", source_, input_ + "/disk"},
        "read the disk");
    fs::copy(recipes_directory() + "/tools/open-disk.sh", input_);
    open_workshop();
    run("finding the system on the disk", "bash open-disk.sh " + architecture_);
    make_directories(folder_ + "/kernel");
    unpack_tar([&](const ByteSink& sink) { download({Tool::pack, "/import/kernel"}, sink); },
               open_file(folder_ + "/kernel", O_RDONLY | O_DIRECTORY).get());
    take_kernel(folder_ + "/kernel", architecture_, output_);
    take_root(box_->read("/import/tree/etc/sandglass/packages", "root"));
    auto checks =
        decode<std::vector<ImageCheck>>(box_->read("/import/tree/etc/sandglass/checks.json", "root"), Encoding::json);
    checks.push_back({"systemctl is-system-running --wait || ! systemctl --failed", "root"});
    checks.push_back({"systemctl is-active sandglass-agent", "root"});
    checks.push_back({"! systemctl list-timers | grep -e apt -e unattended -e snap", "root"});
    return checks;
  }

 private:
  // With today's agent, whatever `base` points at.
  Image base(const std::string& architecture) const {
    return work_.home.images.build("base", work_.progress, {.architecture = architecture, .candidate = true});
  }

  ByteSize input_size() const {
    ByteSize size;
    for (const auto& entry : fs::directory_iterator(input_)) {
      struct stat status{};
      check(::stat(entry.path().c_str(), &status), "examine", entry.path().native());
      size.bytes += status.st_blocks * 512;
    }
    return size;
  }

  // The guest holds the input, the files and the filesystem at once.
  void open_workshop() {
    fs::copy(recipes_directory() + "/builder/pack-root.sh", input_);
    room_ = {input_size().bytes * 4 + (1_GiB).bytes};
    box_.emplace(work_, base(host_architecture), room_);
    box_->run("mkdir -p /import/tree", "root");
    box_->use(
        {Tool::unpack, "/import"}, "root", [](std::string_view /*reply*/) {},
        [&](const ByteSink& sink) {
          auto archive = make_pipe();
          Process tar(
              {{"tar", "--create", "--sparse", "--directory", input_, "."}, {{STDOUT_FILENO, archive.writer.get()}}});
          archive.writer.reset();
          read_into(archive.reader.get(), sink);
          if (tar.wait() != 0) throw Error(Code::internal, "tar could not read " + input_);
        });
    remove_tree(input_);
  }

  void run(const std::string& step, const std::string& script) {
    work_.progress(step);
    const auto [output, failure] = box_->run("cd /import; " + script, "root");
    if (!failure) return;
    const auto cause = output.empty() ? *failure : printable(trim(output).substr(0, 1000));
    throw Error(Code::invalid_argument, fmt::format("the import failed while {}: {}", step, cause));
  }

  void download(const ToolRequest& tool, const ByteSink& sink) {
    ByteSize received;
    box_->use(tool, "root", [&](std::string_view piece) {
      received.bytes += piece.size();
      if (received > room_) throw Error(Code::payload_too_large, "the image's files take more than " + to_text(room_));
      sink(piece);
    });
  }

  void take_root(const std::string& packages) {
    run("packing the root filesystem", "bash pack-root.sh tree root");
    download({Tool::read, "/import/root"}, sink_to(open_file(folder_ + "/root", O_WRONLY | O_CREAT).get()));
    run_host_tool({"fallocate", "--dig-holes", folder_ + "/root"}, "make the root sparse");
    write_file(folder_ + "/packages", packages);
    finish_root(folder_, output_);
  }

  const ImageWork& work_;
  std::string source_;
  std::string architecture_;
  std::string folder_;
  std::string input_;
  std::string output_;
  ByteSize room_;
  std::optional<Workshop> box_;
};

}  // namespace

Image import_image(const ImageWork& work, const ImportRequest& request) {
  const auto& source = request.source;
  const auto kind = kind_of(source);
  const auto name =
      request.name.value_or(source.starts_with('/') ? fs::path(source).stem().string() : image_name_for(source));
  if (name == "base")
    throw Error(Code::invalid_argument, "imports need the image base; choose another name with --name");
  const auto make = [&](const std::string& folder, const std::string& output) {
    Import import(work, request, folder, output);
    return kind == Kind::container ? import.container() : import.disk(kind);
  };
  return work.home.images.add(name, make, work.progress, request.options);
}

}  // namespace sandglass
