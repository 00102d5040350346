#include <archive.h>
#include <archive_entry.h>
#include <doctest/doctest.h>
#include <fmt/core.h>

#include <array>

#include "supervisor/image/initramfs.hpp"
#include "supervisor/image/kernel.hpp"
#include "tests/unit/image/support.hpp"

using namespace sandglass;
using namespace sandglass::image_test;
using Lines = std::vector<std::string>;

namespace {

std::string compressed(std::string_view plain, int filter) {
  std::string bytes(4096, '\0');
  std::size_t used = 0;
  archive* writer = archive_write_new();
  archive_entry* entry = archive_entry_new();
  archive_entry_set_filetype(entry, AE_IFREG);
  archive_write_add_filter(writer, filter);
  archive_write_set_format_raw(writer);
  archive_write_open_memory(writer, bytes.data(), bytes.size(), &used);
  archive_write_header(writer, entry);
  archive_write_data(writer, plain.data(), plain.size());
  archive_write_free(writer);
  archive_entry_free(entry);
  return bytes.substr(0, used);
}

// Each entry's path, mode, owner, time, device and content.
Lines listing(const std::string& cpio) {
  Lines lines;
  archive* reader = archive_read_new();
  archive_read_support_format_cpio(reader);
  archive_read_open_memory(reader, cpio.data(), cpio.size());
  for (archive_entry* entry = nullptr; archive_read_next_header(reader, &entry) == ARCHIVE_OK;) {
    std::array<char, 64> content{};
    archive_read_data(reader, content.data(), content.size() - 1);
    lines.push_back(fmt::format("{} {:o} {} {} {}:{} {}", archive_entry_pathname(entry), archive_entry_mode(entry),
                                archive_entry_uid(entry), archive_entry_mtime(entry), archive_entry_rdevmajor(entry),
                                archive_entry_rdevminor(entry), content.data()));
  }
  archive_read_free(reader);
  return lines;
}

struct Modules : Folder {
  Modules() {
    write("modules.builtin", "kernel/fs/ext4.ko\n");
    write("modules.dep",
          "kernel/blk.ko: kernel/bus.ko kernel/ring.ko.xz\n"
          "kernel/bus.ko: kernel/ring.ko.xz\n"
          "kernel/ring.ko.xz:\n"
          "kernel/a-port.ko: kernel/ring.ko.xz\n"
          "kernel/unwanted.ko:\n");
    for (const std::string name : {"blk", "bus", "a-port"}) write("kernel/" + name + ".ko", name);
    write("kernel/ring.ko.xz", compressed("ring", ARCHIVE_FILTER_XZ));
  }
};

}  // namespace

TEST_CASE("the kernel's ELF file is taken out of a bzImage") {
  for (const int filter : {ARCHIVE_FILTER_LZ4, ARCHIVE_FILTER_XZ, ARCHIVE_FILTER_ZSTD}) {
    CAPTURE(filter);
    CHECK(unpack_kernel(bz_image(compressed("\177ELF kernel", filter))) == "\177ELF kernel");
  }
}

TEST_CASE("a file that holds no kernel is refused") {
  const auto payload = compressed("\177ELF kernel", ARCHIVE_FILTER_XZ);
  CHECK(error_of([] { unpack_kernel("short"); }) == "the kernel is not a bzImage");
  CHECK(error_of([&] { unpack_kernel(bz_image(payload).substr(0, 1030)); }) == "the kernel's file is cut short");
  CHECK(error_of([&] { unpack_kernel(bz_image(payload.substr(0, 30))); }).starts_with("cannot decompress the kernel"));
  CHECK(error_of([] { unpack_kernel(bz_image("something else")); }) == "the kernel is compressed in an unknown way");
}

TEST_CASE_FIXTURE(Modules, "modules come uncompressed, once each, after those that they need") {
  Lines found;
  for (const auto& file : collect_modules(path("."), {"blk", "ext4", "a_port"})) {
    found.push_back(file.name + " " + file.content);
  }
  CHECK(found == Lines{"000-ring.ko ring", "001-bus.ko bus", "002-blk.ko blk", "003-a_port.ko a-port"});
}

TEST_CASE_FIXTURE(Modules, "a module that the kernel lacks is named") {
  CHECK(error_of([&] { collect_modules(path("."), {"dummy"}); }) == "the kernel has no module dummy");
}

TEST_CASE("the initramfs holds the agent, a console and the modules, and nothing of the time or the user") {
  const auto cpio = make_initramfs("agent", {{"000-ring.ko", "ring"}});
  CHECK(cpio.starts_with("070701"));
  CHECK(listing(cpio) == Lines{"init 100755 0 0 0:0 agent", "dev 40755 0 0 0:0 ", "dev/console 20600 0 0 5:1 ",
                               "modules 40755 0 0 0:0 ", "modules/000-ring.ko 100644 0 0 0:0 ring"});
}
