// Writes a log within its limits. It is given text that is already masked, so a cut never shows half a secret.
#pragma once

#include <deque>
#include <map>
#include <memory>

#include "common/base/clock.hpp"
#include "common/base/fd.hpp"
#include "supervisor/log/format.hpp"

struct ZSTD_CCtx_s;

namespace sandglass {

struct LogLimits;

struct LogPiece {
  std::uint32_t command;
  LogKind kind;
  Timestamp time;
  std::string_view bytes;
};

// Passes on the head of some output at once and its tail at the end, and counts what lies between.
class HeadAndTail {
 public:
  using Sink = std::function<void(const LogPiece&)>;

  // `scope` is what the limit applies to, in a word.
  HeadAndTail(ByteSize limit, const char* scope, Sink sink);

  void add(LogPiece piece);
  void release_tail();
  void spend(std::uint64_t bytes) { head_left_ -= std::min(head_left_, bytes); }

 private:
  struct Kept {
    LogPiece piece;
    std::string bytes;
  };

  void trim_tail();

  ByteSize limit_;
  const char* scope_;
  Sink sink_;
  std::uint64_t tail_limit_;
  std::uint64_t head_left_;
  std::uint64_t head_changes_left_;
  std::pair<std::uint32_t, LogKind> last_stream_;
  std::deque<Kept> tail_;
  std::uint64_t tail_size_ = 0;
  std::uint64_t dropped_ = 0;
};

class LogWriter {
 public:
  // It goes on from the end of a file that is not empty, in which `earlier_output` bytes count against the limit.
  LogWriter(Fd file, const LogLimits& limits, std::uint64_t earlier_output = 0);
  LogWriter(const LogWriter&) = delete;
  LogWriter& operator=(const LogWriter&) = delete;
  ~LogWriter();

  // Output waits in memory for more of its kind until `flush`. Anything else is in the file on return.
  void add(std::uint32_t command, LogKind kind, std::string_view bytes);
  // No more output will come from this command.
  void close_command(std::uint32_t command);
  // Keeps back the first bytes of a UTF-8 character, so that a block is valid text if its stream is.
  void flush();
  void finish();
  std::uint64_t output_size() const { return output_size_; }

 private:
  void gather(const LogPiece& piece);
  void write_gathered(bool whole_characters_only);
  void write_block(const LogPiece& piece);

  Fd file_;
  ByteSize command_limit_;
  std::unique_ptr<ZSTD_CCtx_s, std::size_t (*)(ZSTD_CCtx_s*)> compressor_;
  HeadAndTail sandbox_;
  std::uint64_t output_size_;
  std::map<std::uint32_t, HeadAndTail> commands_;
  LogPiece gathering_{};
  std::string gathered_;
  std::string block_;
};

}  // namespace sandglass
