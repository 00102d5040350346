// What a guest has reported of its use over time. The file, version 1, is lines of JSON: a header, then the samples.
#pragma once

#include "common/base/fd.hpp"
#include "common/wire/messages.hpp"

namespace sandglass {

constexpr const char* usage_file = "usage";

struct UsageSample {
  Timestamp time;
  Usage usage;

  void fields(auto& field) {
    field.required("time", time);
    usage.fields(field);
  }
};

class UsageLog {
 public:
  UsageLog(int directory, Duration heartbeat);

  // Samples are kept further apart as the log ages, so that its size grows with the logarithm of time.
  void add(const Usage& usage);

  // A file that is not there has none.
  static std::vector<UsageSample> read(const std::string& path);

 private:
  Fd file_;
  Duration shortest_gap_;
  Instant opened_at_ = steady_now();
  Instant due_at_ = opened_at_;
};

}  // namespace sandglass
