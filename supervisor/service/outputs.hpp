// What a sandbox leaves behind, or has left so far: its log, its console and its bundle.
#pragma once

#include "supervisor/keeper/manifest.hpp"
#include "supervisor/log/reader.hpp"
#include "supervisor/service/live_sandbox.hpp"

namespace sandglass {

using LogSink = std::function<void(const LogEvent&)>;

// Gives what there is, and then what comes until the sandbox is in the state `until`.
void follow_log(const LiveSandbox& sandbox, const LogQuery& query, SandboxState until, Caller caller,
                const LogSink& sink);
// That of every attempt.
void read_console(const LiveSandbox& sandbox, const LogSink& sink);

// The content of one of a bundle's files. It costs the same however many there are.
Fd open_bundle_file(const LiveSandbox& sandbox, const std::string& sha256);

class StoredBundle {
 public:
  // Throws if the sandbox has no bundle.
  explicit StoredBundle(const LiveSandbox& sandbox);

  const BundleManifest& manifest() const { return manifest_; }
  // The manifest and then the files. Links that could lead out of the bundle are only in the manifest.
  void write_tar(const ByteSink& sink) const;

 private:
  std::string directory_;
  BundleManifest manifest_;
};

}  // namespace sandglass
