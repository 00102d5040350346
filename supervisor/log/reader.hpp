// Reads a log, which may still be growing. It decompresses only the blocks that it gives out.
#pragma once

#include "common/base/fd.hpp"
#include "supervisor/log/format.hpp"
#include "supervisor/spec/records.hpp"

namespace sandglass {

struct LogEvent {
  std::uint64_t offset = 0;  // Where to go on from, after this event.
  Timestamp time;
  std::optional<std::string> step;  // The name of the step, job or command.
  LogKind kind = LogKind::out;
  std::optional<std::string> text;
  std::optional<CommandRecord> command;

  void fields(auto& field) {
    field("offset", offset);
    field("time", time);
    field("step", step);
    field("stream", kind);
    field("text", text);
    field("command", command);
  }
};

// In a stream of frames, each event is a `data` frame of MessagePack. If the request has this header, an event's text
// may instead come just before it in an `open` frame, which spares it a parser that takes a byte at a time.
constexpr const char* text_apart_header = "Sandglass-Text-Apart";

// Output as it is, a note on a line of its own, and nothing for the rest.
std::string plain_text(const LogEvent& event);

struct LogQuery {
  std::optional<std::string> step;
  std::optional<std::uint64_t> tail;  // Lines.
  std::optional<Timestamp> since;
  std::uint64_t offset = 0;
  std::uint64_t skip = 0;  // Bytes of the output that the rest selects, with the events among them.
};

class LogReader {
 public:
  // A file that is not there yet is an empty log.
  LogReader(std::string path, LogQuery query) : path_(std::move(path)), query_(std::move(query)) {}

  // Gives what has been written since the last call.
  void read(const std::function<void(const LogEvent&)>& visit);
  // Whether the step that the query names has ended, leaving nothing running that could add to its output.
  bool step_has_ended() const { return step_has_ended_; }
  // The latest that the log says of the command that the query names.
  std::optional<CommandRecord> find_command();

 private:
  struct Block {
    std::uint64_t position;
    BlockHeader header;

    std::uint64_t end() const { return position + sizeof header + header.stored_size; }
  };

  bool open();
  std::vector<Block> scan();
  bool selects(const Block& block);
  std::size_t skip_to_tail(std::vector<Block>& blocks, std::uint64_t lines) const;
  std::string payload_of(const Block& block) const;
  const std::optional<std::string>& name_of_command(std::uint32_t command);

  std::string path_;
  LogQuery query_;
  Fd file_;
  std::uint64_t position_ = log_magic.size();
  bool step_has_ended_ = false;
  std::map<std::uint32_t, Block> starts_;
  std::map<std::uint32_t, std::optional<std::string>> names_;
};

}  // namespace sandglass
