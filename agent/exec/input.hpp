// Carries a stream's data to a command's standard input. What the command no longer wants is dropped.
#pragma once

#include "common/wire/link.hpp"

namespace sandglass {

class Input {
 public:
  Input(Loop& loop, Stream& stream, Fd fd, bool terminal);

  void write(std::string_view bytes);
  // The end of the file, after what is still queued.
  void finish();

 private:
  void pump();
  void close();

  Stream& stream_;
  Fd fd_;
  bool terminal_;
  std::optional<Watch> watch_;
  ByteQueue queue_;
  bool enlarged_ = false;
  bool finished_ = false;
};

}  // namespace sandglass
