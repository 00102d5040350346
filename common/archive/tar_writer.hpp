// Streams a tar archive. Names are kept byte for byte; owners and special mode bits are not kept.
#pragma once

#include <exception>
#include <memory>

#include "common/archive/walk.hpp"

struct archive;

namespace sandglass {

struct TarMember {
  std::string path;
  mode_t mode = 0;  // With its type: S_IFREG, S_IFDIR or S_IFLNK.
  std::int64_t size = 0;
  std::int64_t modified = 0;
  std::string link_target;
};

class TarWriter {
 public:
  explicit TarWriter(ByteSink sink);
  TarWriter(const TarWriter&) = delete;
  TarWriter& operator=(const TarWriter&) = delete;
  ~TarWriter();

  // A file's content follows through `write`.
  void add(const TarMember& member);
  void write(std::string_view content);
  // Throws if the file has become shorter than the member says.
  void add_file(const TarMember& member, int file);
  void finish();

 private:
  void expect(bool succeeded);

  ByteSink sink_;
  std::exception_ptr sink_failure_;
  archive* archive_;
};

// Archives the files, folders and links beneath `root` that `include` accepts, if it is given.
void pack_tree(int root, const ByteSink& sink, const std::function<bool(const TreeEntry&)>& include = nullptr);

}  // namespace sandglass
