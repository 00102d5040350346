#include "supervisor/image/parcel.hpp"

#include <doctest/doctest.h>
#include <sys/stat.h>

#include <atomic>
#include <thread>

#include "common/base/files.hpp"
#include "common/base/text.hpp"
#include "supervisor/image/layout.hpp"
#include "supervisor/image/root.hpp"

using namespace sandglass;

namespace {

std::string all_of(const ByteSource& source) {
  std::string bytes;
  source([&](std::string_view piece) { bytes += piece; });
  return bytes;
}

ByteSource in_pieces(std::string bytes, std::size_t size = 1000) {
  return [bytes = std::move(bytes), size](const ByteSink& sink) {
    for (std::size_t at = 0; at < bytes.size(); at += size) sink(std::string_view(bytes).substr(at, size));
  };
}

struct TwoHosts {
  TwoHosts() {
    write_file(folder.path() + "/agent", "the agent");
    const auto make = [&](const std::string& work, const std::string& output) {
      make_directories(output + "/modules");
      write_file(output + "/kernel", "the kernel");
      write_file(output + "/modules/000-a.ko", "the module");
      write_file(work + "/root", root);
      write_file(work + "/packages", "git 1.0\n");
      finish_root(work, output);
      return std::vector<ImageCheck>{{"true", "root"}};
    };
    image = here.add("mine", make, quiet, {});
    parcel = all_of(parcel_of(here, image, quiet));
  }

  Image receive(const ByteSource& source) const { return add_parcel(there, image.digest, source, quiet); }
  void refuses(const ByteSource& source) const {
    CHECK_THROWS_AS(receive(source), Error);
    CHECK(there.list().empty());
    CHECK(entries_of(there.directory() + "/scratch").empty());
  }

  TemporaryDirectory folder{"/tmp/sandglass-parcel-"};
  ImageStore here{folder.path() + "/here", "", folder.path() + "/agent"};
  ImageStore there{folder.path() + "/there", "", ""};
  Progress quiet = [](std::string_view /*line*/) {};
  std::string root = "the root" + std::string(8 << 20, '\0') + random_bytes(300000) + std::string(1 << 20, '\0');
  Image image;
  std::string parcel;
};

}  // namespace

TEST_CASE_FIXTURE(TwoHosts, "an image arrives as it was, with holes for its zeroes, and takes no name") {
  const auto copy = receive(in_pieces(parcel, 7));
  CHECK(encode(copy) == encode(image));
  CHECK((read_file(copy.root) == root));
  CHECK(read_file(copy.initramfs) == read_file(image.initramfs));
  CHECK(there.packages(copy) == here.packages(image));
  struct stat status{};
  ::stat(copy.root.c_str(), &status);
  CHECK(status.st_blocks * 512 < 1 << 20);
  CHECK(!there.find("mine"));
}

TEST_CASE_FIXTURE(TwoHosts, "a parcel with any part changed is refused") {
  const auto content = all_of(decompressed(in_pieces(parcel)));
  for (const std::string part : {"the agent", "the kernel", "the module", "the root", "mine", "true", "000-a.ko"}) {
    refuses(sandglass::compressed(
        in_pieces(std::string(content).replace(content.find(part), 3, part == "000-a.ko" ? "../" : "xyz"))));
  }
  refuses(sandglass::compressed(in_pieces(content + "more")));
  refuses(sandglass::compressed(in_pieces(content.substr(0, content.size() - 1))));
  refuses(sandglass::compressed(in_pieces(std::string(100, '\xff'))));
}

TEST_CASE_FIXTURE(TwoHosts, "a parcel that is cut short leaves nothing, and the next arrives") {
  for (const auto size : {0UL, 10UL, parcel.size() / 2, parcel.size() - 1}) refuses(in_pieces(parcel.substr(0, size)));
  CHECK(receive(in_pieces(parcel)).digest == image.digest);
}

TEST_CASE_FIXTURE(TwoHosts, "of several pulls at once, one fetches the parcel") {
  std::atomic<int> fetches = 0;
  std::vector<std::jthread> pulls(8);
  for (auto& pull : pulls) {
    pull = std::jthread([&] {
      receive([&](const ByteSink& sink) {
        ++fetches;
        sink(parcel);
      });
    });
  }
  pulls.clear();
  CHECK(fetches == 1);
  CHECK(there.list().size() == 1);
}
