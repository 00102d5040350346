#include <doctest/doctest.h>

#include "supervisor/log/reader.hpp"
#include "supervisor/log/writer.hpp"
#include "supervisor/spec/config.hpp"
#include "tests/unit/image/support.hpp"

namespace sandglass {
namespace {

// Output as it is, and each note that counts a gap in brackets.
std::string text_of(LogReader& reader) {
  std::string text;
  reader.read([&](const LogEvent& event) {
    if (is_output(event.kind)) text += *event.text;
    if (event.kind == LogKind::note && event.text->ends_with("left out here")) {
      text += "[" + event.text->substr(0, event.text->find(' ')) + "]";
    }
  });
  return text;
}

struct Log {
  explicit Log(const LogLimits& limits = {}) : writer(open_file(path, O_WRONLY | O_CREAT), limits) {}

  void command(std::uint32_t number, const std::string& name, std::string_view output) {
    writer.add(number, LogKind::start, encode(CommandRecord{.name = name}));
    writer.add(number, LogKind::out, output);
    writer.close_command(number);
    writer.add(number, LogKind::end, encode(CommandRecord{.name = name, .result = CommandResult{}}));
  }

  std::string text(const LogQuery& query = {}) const {
    LogReader reader(path, query);
    return text_of(reader);
  }

  image_test::Folder folder;
  std::string path = folder.path("log");
  LogWriter writer;
};

TEST_CASE("a log keeps a command's head and tail and counts the gap, however the output is split") {
  for (const std::size_t piece : {1, 3, 100}) {
    for (const auto& [output, kept] : {std::pair{"abcdefgh", "abcdefgh"},
                                       {"abcdefghi", "abcdef[1]hi"},
                                       {"abcdefghijklmnopqrstuvwxyz", "abcdef[18]yz"}}) {
      Log log({.command = {8}});
      const std::string_view bytes = output;
      for (std::size_t at = 0; at < bytes.size(); at += piece) log.writer.add(1, LogKind::out, bytes.substr(at, piece));
      log.writer.finish();
      CHECK(log.text() == kept);
    }
  }
}

TEST_CASE("receipts are kept though the sandbox's log is full") {
  Log log({.sandbox = {8}});
  log.command(1, "first", "abcdefghij");
  log.command(2, "second", "klm");
  log.writer.finish();
  CHECK(log.text() == "abcdef[5]lm");
  CHECK(LogReader(log.path, {"second"}).find_command()->result.has_value());
  CHECK_FALSE(LogReader(log.path, {"third"}).find_command());
}

TEST_CASE("output that changes stream at every byte cannot make a log much larger than its limit") {
  Log log({.command = 4_MiB});
  for (int i = 0; i < 1'000'000; ++i) log.writer.add(1, i % 2 == 0 ? LogKind::out : LogKind::err, "x");
  log.writer.finish();
  CHECK(read_file(log.path).size() < (8_MiB).bytes);
}

TEST_CASE("a log's tail counts lines across blocks, with or without a last newline") {
  Log log;
  log.command(1, "a", "1\n2");
  log.command(2, "b", "2\n\n4");
  CHECK(log.text({.tail = 1}) == "4");
  CHECK(log.text({.tail = 3}) == "22\n\n4");
  log.command(3, "c", "\n");
  CHECK(log.text({.tail = 1}) == "4\n");
  CHECK(log.text({.tail = 99}) == "1\n22\n\n4\n");
  CHECK(log.text({.step = "a", .tail = 1}) == "2");
}

TEST_CASE("a reader follows a growing log, and gets no half of a character") {
  Log log;
  LogReader reader(log.path, {});
  log.writer.add(1, LogKind::out, "a\xe2\x82");
  log.writer.flush();
  CHECK(text_of(reader) == "a");
  log.writer.add(1, LogKind::out, "\xac");
  log.writer.flush();
  CHECK(text_of(reader) == "\xe2\x82\xac");
  CHECK(text_of(reader).empty());
}

TEST_CASE("reading from an event's offset gives exactly what follows it") {
  Log log;
  log.command(1, "a", "first");
  std::uint64_t offset = 0;
  LogReader(log.path, {}).read([&](const LogEvent& event) { offset = event.offset; });
  log.command(2, "b", "second");
  CHECK(log.text({.offset = offset}) == "second");
}

TEST_CASE("a log that is cut anywhere reads as its whole blocks") {
  Log log;
  log.command(1, "a", "first");
  log.command(2, "b", std::string(1000, 'x'));
  const auto stored = read_file(log.path);
  for (std::size_t size = 0; size <= stored.size(); ++size) {
    write_file(log.path, stored.substr(0, size));
    const auto text = log.text();
    REQUIRE((text.empty() || text == "first" || text == "first" + std::string(1000, 'x')));
  }
}

TEST_CASE("a damaged or foreign log is an error") {
  Log log;
  write_file(log.path, std::string(log_magic) + std::string(100, '\xff'));
  CHECK_THROWS_AS(log.text(), Error);
  write_file(log.path, "SGLOG 9\n");
  CHECK_THROWS_AS(log.text(), Error);
}

}  // namespace
}  // namespace sandglass
