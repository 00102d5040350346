// A sandbox's connections, or its denials. The file, version 1, is lines of JSON padded to one size: first a header,
// then the entries. So an entry is brought up to date in place, and a page is read without a search.
#pragma once

#include "common/base/fd.hpp"
#include "common/wire/schema.hpp"

namespace sandglass {

struct EgressEntry {
  Timestamp time;
  std::optional<std::string> user;  // A lookup has none, nor a port.
  std::string host;
  std::optional<std::uint16_t> port;
  // Of a connection.
  std::optional<std::string> address;
  std::optional<ByteSize> sent;
  std::optional<ByteSize> received;
  std::optional<std::string> state;  // open, closed or failed.
  // Of a denial.
  std::optional<std::string> rule;
  std::optional<std::uint64_t> count;

  void fields(auto& field) {
    field("time", time);
    field("user", user);
    field("host", host);
    field("port", port);
    field("address", address);
    field("sent", sent);
    field("received", received);
    field("state", state);
    field("rule", rule);
    field("count", count);
  }
};

struct EgressPage {
  std::vector<EgressEntry> entries;
  std::optional<std::uint64_t> next;  // The offset of the next page.
  std::uint64_t unlisted = 0;         // Those that came when the log was full.

  void fields(auto& field) {
    field("entries", entries);
    field("next", next);
    field("unlisted", unlisted);
  }
};

class EgressLog {
 public:
  // The file is made when the first entry comes.
  EgressLog(int directory, const char* name, std::uint64_t capacity)
      : directory_(directory), name_(name), capacity_(capacity) {}

  // Returns the entry's number. One that does not fit is only counted.
  std::uint64_t add(const EgressEntry& entry);
  void update(std::uint64_t number, const EgressEntry& entry);

  static EgressPage read(const std::string& path, std::uint64_t offset, std::uint64_t limit);

 private:
  void write_line(std::uint64_t line, std::string text);

  int directory_;
  const char* name_;
  std::uint64_t capacity_;
  Fd file_;
  std::uint64_t total_ = 0;
};

}  // namespace sandglass
