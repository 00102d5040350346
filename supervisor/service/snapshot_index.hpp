// A snapshot's workspace, read with no VM from what its agent exported. It is stored as a bundle is, and as masked.
#pragma once

#include "supervisor/keeper/manifest.hpp"
#include "supervisor/service/home.hpp"

namespace sandglass {

// Paths are relative to the workspace, or start with it.
class SnapshotIndex {
 public:
  // Throws if the snapshot has none.
  SnapshotIndex(const Home& home, const SnapshotRecord& snapshot);

  // The part of the manifest that is at or beneath `path`.
  BundleManifest list(const std::string& path) const;
  Fd open(const std::string& path) const;
  // The lines of text files that have `text` in them, up to `limit`.
  std::vector<SearchHit> search(const std::string& path, const std::string& text, bool ignore_case,
                                std::size_t limit) const;

 private:
  Fd open(const BundleFile& file) const;

  std::string directory_;
  BundleManifest manifest_;
};

}  // namespace sandglass
