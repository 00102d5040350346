#include "supervisor/log/writer.hpp"

#include <fmt/core.h>
#include <zstd.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include <unistd.h>
#include "common/base/text.hpp"
#include "supervisor/spec/config.hpp"

namespace sandglass {
namespace {

constexpr std::size_t full_block = 128UL << 10U;
constexpr std::size_t worth_compressing = 128;
constexpr ByteSize longest_tail = 4_MiB;
// Output that changes stream at every byte costs many times its size, so pieces are bounded as well as bytes.
constexpr std::size_t max_tail_pieces = 65536;

std::size_t unfinished_character(std::string_view text) {
  for (std::size_t back = 1; back <= std::min<std::size_t>(3, text.size()); ++back) {
    const auto rest = text.substr(text.size() - back);
    const auto byte = static_cast<unsigned char>(rest[0]);
    if ((byte & 0xc0U) != 0x80) return byte >= 0xc2 && byte <= 0xf4 && utf8_length(rest) == 0 ? back : 0;
  }
  return 0;
}

}  // namespace

HeadAndTail::HeadAndTail(ByteSize limit, const char* scope, Sink sink)
    : limit_(limit),
      scope_(scope),
      sink_(std::move(sink)),
      tail_limit_(std::min(longest_tail.bytes, limit.bytes / 4)),
      head_left_(limit.bytes - tail_limit_),
      head_changes_left_(std::max<std::uint64_t>(limit.bytes / sizeof(BlockHeader), max_tail_pieces)) {}

void HeadAndTail::add(LogPiece piece) {
  const auto stream = std::pair(piece.command, piece.kind);
  if (head_left_ > 0 && std::exchange(last_stream_, stream) != stream && --head_changes_left_ == 0) head_left_ = 0;
  const auto head = piece.bytes.substr(0, head_left_);
  const auto rest = piece.bytes.substr(head.size());
  head_left_ -= head.size();
  if (!head.empty()) sink_({piece.command, piece.kind, piece.time, head});
  if (rest.empty()) return;
  const bool continues = !tail_.empty() && tail_.back().piece.command == piece.command &&
                         tail_.back().piece.kind == piece.kind && tail_.back().bytes.size() + rest.size() < 4096;
  if (continues) {
    tail_.back().bytes += rest;
  } else {
    tail_.push_back({piece, std::string(rest)});
  }
  tail_size_ += rest.size();
  trim_tail();
}

void HeadAndTail::trim_tail() {
  while (tail_size_ > tail_limit_ || tail_.size() > max_tail_pieces) {
    auto& [piece, bytes] = tail_.front();
    if (dropped_ == 0) {
      const auto note =
          fmt::format("the log of a {} holds {}; from here only its last {} are kept, and follow at its end", scope_,
                      to_text(limit_), to_text(ByteSize{tail_limit_}));
      sink_({piece.command, LogKind::note, piece.time, note});
    }
    const auto cut = tail_size_ > tail_limit_ ? std::min(bytes.size(), tail_size_ - tail_limit_) : bytes.size();
    dropped_ += cut;
    tail_size_ -= cut;
    if (bytes.erase(0, cut).empty()) tail_.pop_front();
  }
}

void HeadAndTail::release_tail() {
  if (dropped_ > 0) {
    const auto command = tail_.empty() ? 0 : tail_.front().piece.command;
    sink_({command, LogKind::note, wall_now(), fmt::format("{} bytes were left out here", dropped_)});
  }
  for (const auto& [piece, bytes] : tail_) sink_({piece.command, piece.kind, piece.time, bytes});
  tail_.clear();
  tail_size_ = dropped_ = 0;
}

LogWriter::LogWriter(Fd file, const LogLimits& limits, std::uint64_t earlier_output)
    : file_(std::move(file)),
      command_limit_(limits.command),
      compressor_(ZSTD_createCCtx(), ZSTD_freeCCtx),
      sandbox_(limits.sandbox, "sandbox", [this](const LogPiece& piece) { gather(piece); }),
      output_size_(earlier_output) {
  sandbox_.spend(earlier_output);
  if (::lseek(file_.get(), 0, SEEK_END) <= 0) write_all(file_.get(), log_magic);
}

LogWriter::~LogWriter() = default;

void LogWriter::add(std::uint32_t command, LogKind kind, std::string_view bytes) {
  if (bytes.empty()) return;
  const LogPiece piece{command, kind, wall_now(), bytes};
  if (is_output(kind)) {
    const auto pass_on = [this](const LogPiece& kept) {
      output_size_ += kept.bytes.size();
      is_output(kept.kind) ? sandbox_.add(kept) : gather(kept);
    };
    commands_.try_emplace(command, command_limit_, "command", pass_on).first->second.add(piece);
    return;
  }
  if (const auto known = commands_.find(command); known != commands_.end() && kind == LogKind::end) {
    known->second.release_tail();
  }
  gather(piece);
}

void LogWriter::close_command(std::uint32_t command) {
  if (const auto known = commands_.extract(command)) known.mapped().release_tail();
  if (gathering_.command == command) write_gathered(false);
}

void LogWriter::flush() { write_gathered(true); }

void LogWriter::finish() {
  while (!commands_.empty()) close_command(commands_.begin()->first);
  sandbox_.release_tail();
  write_gathered(false);
}

void LogWriter::gather(const LogPiece& piece) {
  if (piece.command != gathering_.command || piece.kind != gathering_.kind) write_gathered(false);
  if (!is_output(piece.kind)) {
    write_block(piece);
    return;
  }
  if (gathered_.size() < 4) gathering_ = piece;
  gathered_ += piece.bytes;
  if (gathered_.size() >= full_block) write_gathered(true);
}

void LogWriter::write_gathered(bool whole_characters_only) {
  const auto size = gathered_.size() - (whole_characters_only ? unfinished_character(gathered_) : 0);
  if (size == 0) return;
  gathering_.bytes = std::string_view(gathered_).substr(0, size);
  write_block(gathering_);
  gathered_.erase(0, size);
}

void LogWriter::write_block(const LogPiece& piece) {
  if (!file_) return;
  const auto& bytes = piece.bytes;
  block_.resize(std::max(block_.size(), sizeof(BlockHeader) + bytes.size()));
  char* payload = &block_[sizeof(BlockHeader)];
  auto stored = bytes.size() < worth_compressing
                    ? bytes.size()
                    : ZSTD_compressCCtx(compressor_.get(), payload, bytes.size(), bytes.data(), bytes.size(), 1);
  if (stored >= bytes.size()) stored = bytes.copy(payload, bytes.size());  // Also when zstd found too little room.
  const BlockHeader header{piece.time.time_since_epoch().count(), piece.command,
                           static_cast<std::uint32_t>(bytes.size()), static_cast<std::uint32_t>(stored), piece.kind};
  std::memcpy(block_.data(), &header, sizeof header);
  try {
    write_all(file_.get(), {block_.data(), sizeof header + stored});
  } catch (const Error& error) {
    file_.reset();  // Nothing may follow a torn block.
    throw_errno("write the log", {}, error.error_number());
  }
}

}  // namespace sandglass
