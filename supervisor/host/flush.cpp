#include "supervisor/host/flush.hpp"

#include <unistd.h>

#include "common/archive/walk.hpp"
#include "common/base/error.hpp"

namespace sandglass {

// All the writes start before the first wait, so that many small files cost one commit of the journal.
void flush_tree(int directory) {
  for (const bool wait : {false, true}) {
    walk_tree(directory, [&](TreeEntry& entry) {
      if (entry.is_link()) return false;
      const Fd file = open_file(entry.name, O_RDONLY | O_NOFOLLOW, 0, entry.parent);
      wait ? check(::fsync(file.get()), "write", entry.path)
           : ::sync_file_range(file.get(), 0, 0, SYNC_FILE_RANGE_WRITE);
      return entry.is_directory();
    });
  }
  check(::fsync(directory), "write a folder");
}

}  // namespace sandglass
