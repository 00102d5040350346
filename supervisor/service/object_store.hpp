// An S3-compatible store, addressed by path. libcurl stays behind this header.
#pragma once

#include "supervisor/service/commands.hpp"

namespace sandglass {

class ObjectStore {
 public:
  // Reads the credentials.
  explicit ObjectStore(ObjectStoreConfig config);

  // Holds one part in memory at a time, sized for `at_most` bytes. The object is read back and compared by size and
  // SHA-256. If anything fails, this removes what it has sent and throws. The result has no `path`.
  PushedFile put(const std::string& key, ByteSize at_most, const ByteSource& content) const;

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
