// Receives one hand-in of a bundle, and believes none of it: limits, names and secrets are all checked again.
#pragma once

#include <set>

#include "common/base/fd.hpp"
#include "common/bundle/data_masker.hpp"
#include "common/wire/frame.hpp"
#include "supervisor/host/sha256.hpp"
#include "supervisor/keeper/manifest.hpp"
#include "supervisor/keeper/redactor.hpp"

namespace sandglass {

// What is stored, by the path in the guest.
struct KnownFile {
  std::string stamp;
  BundleFile file;
};
using KnownFiles = std::map<std::string, KnownFile>;

class HandIn {
 public:
  struct Setting {
    int directory;
    const BundleRequest& request;
    const Redactor& redactor;
    const KnownFiles& earlier;
  };

  explicit HandIn(const Setting& setting);

  // Throws if the agent breaks the protocol.
  void receive(std::string_view bytes);

  bool complete() const { return complete_; }
  const BundleManifest& manifest() const { return manifest_; }
  const KnownFiles& known() const { return known_; }

 private:
  struct Incoming {
    BundleEntry entry;
    DataMasker masker;
    Fd draft;
    Sha256 hash;
    std::string first_bytes;
    std::uint64_t received = 0;
    std::uint64_t stored = 0;
  };

  void on_frame(const Frame& frame);
  void on_entry(BundleEntry entry);
  void on_data(std::string_view bytes);
  void on_file_end(const FileOutcome& outcome);
  void on_outcome(const BundleOutcome& outcome);
  void store(std::string_view bytes);
  bool keep(const BundleEntry& entry, BundleFile file);
  void omit(const BundleEntry& entry, Omission reason);
  std::string shown_name(const std::string& path) const;
  std::optional<std::string> claim_name(const std::string& path);

  Setting setting_;
  std::shared_ptr<const SecretSet> secrets_;
  BundleBudget budget_;
  ByteQueue input_;
  std::optional<Incoming> incoming_;
  BundleManifest manifest_;
  KnownFiles known_;
  std::set<std::string> names_;
  std::size_t entries_ = 0;
  bool complete_ = false;
};

}  // namespace sandglass
