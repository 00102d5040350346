// A log that is being written: what is added reaches the file within a moment.
#pragma once

#include "common/base/loop.hpp"
#include "supervisor/log/writer.hpp"

namespace sandglass {

class LiveLog {
 public:
  LiveLog(Loop& loop, Fd file, const LogLimits& limits, Callback on_written, std::uint64_t earlier_output = 0)
      : writer_(std::move(file), limits, earlier_output), timer_(loop), on_written_(std::move(on_written)) {}

  void add(std::uint32_t command, LogKind kind, std::string_view bytes) {
    writer_.add(command, kind, bytes);
    flush_soon();
  }
  void close_command(std::uint32_t command) {
    writer_.close_command(command);
    flush_soon();
  }
  std::uint64_t output_size() const { return writer_.output_size(); }
  void finish() { writer_.finish(); }

 private:
  void flush_soon() {
    if (timer_.pending()) return;
    timer_.start(25ms, [this] {
      writer_.flush();
      on_written_();
    });
  }

  LogWriter writer_;
  Timer timer_;
  Callback on_written_;
};

}  // namespace sandglass
