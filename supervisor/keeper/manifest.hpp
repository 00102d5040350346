// A stored bundle, version 1: `manifest.json`, and beside it each file's content, named by its SHA-256.
#pragma once

#include "supervisor/spec/records.hpp"

namespace sandglass {

constexpr const char* stored_manifest = "manifest.json";
// The manifest's name among the files of an exported bundle.
constexpr const char* exported_manifest = "sandglass-manifest.json";

struct BundleFile {
  JsonPath name;
  ByteSize size;
  std::optional<std::string> sha256;       // Of the bytes in the bundle.
  std::optional<std::string> link_target;  // For a link, which has no content.
  bool executable = false;
  std::uint64_t masked = 0;
  bool unscanned = false;  // It is compressed, so a secret in it could not be seen.
  bool cut = false;        // It was still growing.

  void fields(auto& field) {
    name.fields(field);
    field("size", size);
    field("sha256", sha256);
    field("link_target", link_target);
    field("executable", executable);
    field("masked", masked);
    field("unscanned", unscanned);
    field("cut", cut);
  }
};

struct OmittedFile {
  JsonPath name;
  ByteSize size;
  Omission reason = Omission::unreadable;

  void fields(auto& field) {
    name.fields(field);
    field("size", size);
    field("reason", reason);
  }
};

struct BundleManifest {
  int version = 1;
  BundleLimits limits;
  std::vector<BundleFile> files;
  std::vector<OmittedFile> omitted;
  std::uint32_t unlisted_omissions = 0;
  std::vector<std::string> unmatched_patterns;
  std::optional<SandboxRecord> run;  // Added on export.

  void fields(auto& field) {
    field("version", version);
    field("run", run);
    field("limits", limits);
    field("files", files);
    field("omitted", omitted);
    field("unlisted_omissions", unlisted_omissions);
    field("unmatched_patterns", unmatched_patterns);
  }
};

}  // namespace sandglass
