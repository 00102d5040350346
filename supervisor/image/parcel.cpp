#include "supervisor/image/parcel.hpp"

#include <endian.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstring>

#include "common/base/files.hpp"
#include "common/base/text.hpp"
#include "supervisor/host/architecture.hpp"
#include "supervisor/image/initramfs.hpp"
#include "supervisor/image/layout.hpp"
#include "supervisor/image/root.hpp"
#include "supervisor/image/scratch.hpp"

namespace sandglass {
namespace {

constexpr ByteSize largest_header = 512_MiB;
constexpr ByteSize reporting_interval = 256_MiB;
constexpr std::size_t disk_block = 4096;

struct Header {
  ImageManifest manifest;
  std::string kernel;
  std::string agent;
  std::vector<NamedFile> modules;

  void fields(auto& field) {
    field.required("manifest", manifest);
    field.required("kernel", kernel);
    field.required("agent", agent);
    field.required("modules", modules);
  }
};

[[noreturn]] void refuse(const std::string& problem) { throw Error(Code::invalid_argument, problem); }

// How much of a root has gone by.
class Odometer {
 public:
  Odometer(ByteSize total, const Progress& progress) : total_(total), progress_(progress) {}

  std::uint64_t done() const { return done_; }
  void add(std::size_t bytes) {
    const auto before = std::exchange(done_, done_ + bytes);
    if (before / reporting_interval.bytes != done_ / reporting_interval.bytes)
      progress_(fmt::format("{}% of {}", done_ * 100 / total_.bytes, to_text(total_)));
  }

 private:
  ByteSize total_;
  const Progress& progress_;
  std::uint64_t done_ = 0;
};

// Writes to a file that reads as zeroes, and leaves it a hole wherever a block stays so.
void write_sparsely(int file, std::uint64_t offset, std::string_view bytes) {
  static constexpr std::array<char, disk_block> zeroes{};
  const auto block_at = [&](std::size_t at) { return bytes.substr(at, disk_block - (offset + at) % disk_block); };
  const auto is_hole = [&](std::size_t at) {
    return std::string_view(zeroes.data(), zeroes.size()).starts_with(block_at(at));
  };
  for (std::size_t end = 0; end < bytes.size();) {
    const auto start = end;
    const bool skips = is_hole(start);
    while (end < bytes.size() && is_hole(end) == skips) end += block_at(end).size();
    if (skips) continue;
    check(::lseek(file, static_cast<off_t>(offset + start), SEEK_SET), "write the image");
    write_all(file, bytes.substr(start, end - start));
  }
}

class Unpacker {
 public:
  Unpacker(std::string folder, const Progress& progress) : folder_(std::move(folder)), progress_(progress) {
    make_directories(folder_ + "/modules");
  }

  void add(std::string_view bytes) {
    while (!odometer_ && !bytes.empty()) {
      const auto piece = bytes.substr(0, wanted_ - pending_.size());
      pending_ += piece;
      bytes.remove_prefix(piece.size());
      if (pending_.size() == wanted_) std::exchange(has_size_, true) ? take_header() : take_size();
    }
    if (bytes.empty()) return;
    if (odometer_->done() + bytes.size() > image().root_size.bytes) refuse("it is longer than it says");
    write_sparsely(root_.get(), odometer_->done(), bytes);
    odometer_->add(bytes.size());
  }

  void finish(const std::string& digest) {
    if (!odometer_ || odometer_->done() != image().root_size.bytes) refuse("it is shorter than it says");
    check(::ftruncate(root_.get(), static_cast<off_t>(odometer_->done())), "write the image");
    progress_("checking the digest");
    const auto& manifest = header_.manifest;
    if (image().digest != digest ||
        image_digest(image().name, describe_root(folder_, {}).digest, header_.agent, manifest.checks) != digest)
      refuse("its content does not have that digest");
    seal_file(folder_ + "/root");
    write_sealed_file(folder_ + "/initramfs", make_initramfs(header_.agent, read_root_modules(folder_)));
    write_sealed_file(folder_ + "/manifest.json", encode(manifest, Encoding::pretty_json));
  }

 private:
  const Image& image() const { return header_.manifest.image; }

  void take_size() {
    std::memcpy(&wanted_, std::exchange(pending_, {}).data(), sizeof wanted_);
    wanted_ = le64toh(wanted_);
    if (wanted_ == 0 || wanted_ > largest_header.bytes) refuse("it is not an image");
  }

  void take_header() {
    header_ = decode<Header>(std::exchange(pending_, {}));
    if (header_.manifest.format > image_format) throw Error(Code::unavailable, "it was built by a newer Sandglass");
    if (!is_image_name(image().name) || (image().architecture != amd64 && image().architecture != arm64))
      refuse("its manifest is wrong");
    write_sealed_file(folder_ + "/kernel", header_.kernel);
    for (const auto& [name, content] : header_.modules) {
      if (!is_image_name(name)) refuse("it has a module named " + in_quotes(name));
      write_sealed_file(folder_ + "/modules/" + name, content);
    }
    root_ = open_file(folder_ + "/root", O_WRONLY | O_CREAT | O_EXCL);
    odometer_.emplace(image().root_size, progress_);
  }

  std::string folder_;
  const Progress& progress_;
  std::string pending_;
  std::uint64_t wanted_ = sizeof wanted_;
  bool has_size_ = false;
  Header header_;
  Fd root_;
  std::optional<Odometer> odometer_;  // Once the header has come.
};

}  // namespace

ByteSource parcel_of(const ImageStore& store, const Image& image, const Progress& progress) {
  return compressed([&](const ByteSink& sink) {
    const Fd root = open_file(image.root, O_RDONLY);
    const auto header = encode(Header{read_image_manifest(store.directory(), image.digest), read_file(image.kernel),
                                      agent_in(read_file(image.initramfs)),
                                      read_root_modules(image_folder(store.directory(), image.digest))});
    const std::uint64_t size = htole64(header.size());
    sink({reinterpret_cast<const char*>(&size), sizeof size});
    sink(header);
    Odometer odometer(image.root_size, progress);
    read_into(root.get(), [&](std::string_view piece) {
      sink(piece);
      odometer.add(piece.size());
    });
  });
}

Image add_parcel(const ImageStore& store, const std::string& digest, const ByteSource& parcel,
                 const Progress& progress) {
  const Scratch scratch(store.directory(), digest, progress);
  if (auto image = store.find(digest)) return std::move(*image);
  Unpacker unpacker(scratch.path("image"), progress);
  decompressed(parcel)([&](std::string_view bytes) { unpacker.add(bytes); });
  unpacker.finish(digest);
  const Fd lock = lock_store(store.directory());
  scratch.publish("image", image_folder(store.directory(), digest));
  return read_image_manifest(store.directory(), digest).image;
}

}  // namespace sandglass
