#include "supervisor/log/reader.hpp"

#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include <algorithm>
#include <cstring>
#include <utility>

namespace sandglass {
namespace {

[[noreturn]] void damaged(const std::string& path) { throw Error(Code::internal, "the log " + path + " is damaged"); }

std::string read_at(const Fd& file, std::uint64_t position, std::size_t size) {
  std::string bytes(size, '\0');
  bytes.resize(check(::pread(file.get(), bytes.data(), size, static_cast<off_t>(position)), "read a log"));
  return bytes;
}

}  // namespace

std::string plain_text(const LogEvent& event) {
  return event.kind == LogKind::note ? "\n[sandglass: " + *event.text + "]\n" : event.text.value_or("");
}

bool LogReader::open() {
  if (file_) return true;
  Fd file = open_if_present(path_, O_RDONLY | O_NOFOLLOW);
  const auto magic = file ? read_at(file, 0, log_magic.size()) : "";
  if (magic.size() < log_magic.size()) return false;
  if (magic != log_magic) throw Error(Code::internal, path_ + " is not a log that this version can read");
  file_ = std::move(file);
  return true;
}

std::vector<LogReader::Block> LogReader::scan() {
  std::vector<Block> blocks;
  struct stat status{};
  if (!open() || ::fstat(file_.get(), &status) != 0) return blocks;
  const auto size = static_cast<std::uint64_t>(status.st_size);
  std::string window;
  std::uint64_t window_start = 0;
  while (position_ + sizeof(BlockHeader) <= size) {
    if (position_ + sizeof(BlockHeader) > window_start + window.size())
      window = read_at(file_, window_start = position_, 4096);
    if (window.size() < sizeof(BlockHeader)) damaged(path_);
    Block block{position_, {}};
    std::memcpy(&block.header, &window[position_ - window_start], sizeof block.header);
    if (block.header.size > max_block_size || block.header.kind > LogKind::note) damaged(path_);
    if (block.end() > size) break;
    position_ = block.end();
    if (block.header.kind == LogKind::start) starts_.emplace(block.header.command, block);
    if (block.header.kind == LogKind::end && query_.step && name_of_command(block.header.command) == query_.step) {
      step_has_ended_ = !decode<CommandRecord>(payload_of(block)).result.value().output_open;
    }
    if (selects(block)) blocks.push_back(block);
  }
  return blocks;
}

bool LogReader::selects(const Block& block) {
  return block.position >= query_.offset &&
         (!query_.since || Timestamp(Duration(block.header.unix_milliseconds)) >= *query_.since) &&
         (!query_.step || name_of_command(block.header.command) == query_.step);
}

std::string LogReader::payload_of(const Block& block) const {
  auto stored = read_at(file_, block.position + sizeof block.header, block.header.stored_size);
  if (block.header.stored_size == block.header.size) return stored;
  std::string bytes(block.header.size, '\0');
  if (ZSTD_decompress(bytes.data(), bytes.size(), stored.data(), stored.size()) != bytes.size()) damaged(path_);
  return bytes;
}

const std::optional<std::string>& LogReader::name_of_command(std::uint32_t command) {
  auto& name = names_[command];
  if (const auto start = starts_.extract(command)) name = decode<CommandRecord>(payload_of(start.mapped())).name;
  return name;
}

// Drops the blocks before the last `lines` lines, and returns how many bytes of the first block to skip.
std::size_t LogReader::skip_to_tail(std::vector<Block>& blocks, std::uint64_t lines) const {
  if (lines == 0) blocks.clear();
  bool last_byte = true;
  for (auto block = blocks.rbegin(); block != blocks.rend(); ++block) {
    if (!is_output(block->header.kind)) continue;
    const auto text = payload_of(*block);
    for (auto end = text.size(); end > 0; --end) {
      if (std::exchange(last_byte, false) || text[end - 1] != '\n' || --lines > 0) continue;
      blocks.erase(blocks.begin(), block.base() - 1);
      return end;
    }
  }
  return 0;
}

void LogReader::read(const std::function<void(const LogEvent&)>& visit) {
  auto blocks = scan();
  const auto tail = std::exchange(query_.tail, std::nullopt);
  if (tail) query_.skip += skip_to_tail(blocks, *tail);
  for (const auto& block : blocks) {
    const auto& header = block.header;
    if (query_.skip > 0 && !is_output(header.kind)) continue;
    const auto skipped = std::min<std::uint64_t>(query_.skip, header.size);
    query_.skip -= skipped;
    if (skipped == header.size) continue;
    LogEvent event{block.end(), Timestamp(Duration(header.unix_milliseconds)), name_of_command(header.command),
                   header.kind};
    auto payload = payload_of(block);
    payload.erase(0, skipped);
    if (header.kind == LogKind::start || header.kind == LogKind::end) {
      event.command = decode<CommandRecord>(payload);
    } else {
      event.text = std::move(payload);
    }
    visit(event);
  }
}

std::optional<CommandRecord> LogReader::find_command() {
  const auto blocks = scan();
  const auto latest = std::find_if(blocks.rbegin(), blocks.rend(), [](const Block& block) {
    return block.header.kind == LogKind::start || block.header.kind == LogKind::end;
  });
  if (latest == blocks.rend()) return std::nullopt;
  return decode<CommandRecord>(payload_of(*latest));
}

}  // namespace sandglass
