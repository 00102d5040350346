// An S3-compatible store, addressed by path. libcurl stays behind this header.
#pragma once

#include "supervisor/service/commands.hpp"

namespace sandglass {

class ObjectStore {
 public:
  // Reads the credentials. Throws if the operator has named no store.
  explicit ObjectStore(const Config& config);

  // Holds one part in memory at a time, sized for `at_most` bytes. The object is read back and compared by size and
  // SHA-256. If anything fails, this removes what it has sent and throws. The result has no `path`.
  PushedFile put(const std::string& key, ByteSize at_most, const ByteSource& content) const;
  // Leaves an object that is there as it is, and does not say whether there was one.
  void put_if_absent(const std::string& key, std::string_view content) const;
  // Returns whether there is such an object.
  bool get(const std::string& key, const ByteSink& sink) const;
  // For a small one.
  std::optional<std::string> get_text(const std::string& key) const;

 private:
  struct Request;
  struct Reply;

  Reply send(const Request& request) const;
  void upload(const std::string& key, ByteSize at_most, const ByteSource& content) const;
  void verify(const std::string& key, const PushedFile& sent) const;

  ObjectStoreConfig config_;
  std::string access_key_;
  std::string secret_key_;
};

}  // namespace sandglass
