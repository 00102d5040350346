#include "supervisor/client/terminal_filter.hpp"

#include <doctest/doctest.h>

#include <random>
#include <vector>

#include "common/base/text.hpp"

namespace sandglass {
namespace {

std::string filtered(std::string_view input, std::size_t piece_size = 1 << 20) {
  TerminalFilter filter("| ");
  std::string output;
  for (std::size_t at = 0; at < input.size(); at += piece_size) output += filter.feed(input.substr(at, piece_size));
  return output + filter.finish();
}

// Whether every line starts with the gutter, and the only controls are styles and erasing to the end of the line.
bool is_harmless(std::string_view output) {
  for (std::size_t at = 0; at < output.size(); ++at) {
    const auto rest = output.substr(at);
    if ((at == 0 || output[at - 1] == '\n' || output[at - 1] == '\r') && !rest.starts_with("| ") &&
        !(at > 0 && output[at - 1] == '\r' && rest[0] == '\n')) {
      return false;
    }
    const bool style = rest.starts_with("\033[") && rest.find_first_not_of("0123456789;:", 2) == rest.find('m');
    const bool allowed = style || rest.starts_with("\033[K") || rest.find_first_of("\t\r\n") == 0;
    if (static_cast<unsigned char>(rest[0]) < ' ' && !allowed) return false;
    if (rest[0] == '\xc2' && static_cast<unsigned char>(rest.at(1)) < 0xa0) return false;
  }
  return is_utf8(output);
}

TEST_CASE("terminal filter: every line starts with the gutter, also after a carriage return") {
  CHECK(filtered("").empty());
  CHECK(filtered("a\tü€😀\n\nb") == "| a\tü€😀\n| \n| b\n");
  CHECK(filtered("\r10%\r\r\033[K20%\r\nend\r") == "| 10%\r| \033[K20%\r\n| end\r\n");
}

TEST_CASE("terminal filter: styles pass, pause for the gutter and resume") {
  CHECK(filtered("a\033[01;31mb\nc\033[md") == "| a\033[01;31mb\033[0m\n| \033[01;31mc\033[0md\033[0m\n");
  CHECK(filtered("a\033[58;5;8;59m\nb") == "| a\033[58;5;8;59m\033[0m\n| b\n");
  CHECK(filtered("\033[1;2;31m\033[22;38;2;0;0;0;48:5:1;4:3ma") == "| \033[4:3;38;2;0;0;0;48:5:1ma\033[0m\n");
  CHECK(filtered("a\033[11;7;0:1;27:1;38;5mb") == "| a\033[7mb\033[0m\n");
}

TEST_CASE("terminal filter: other controls are dropped with their arguments") {
  for (const std::string control : {"\033]0;title\a",
                                    "\033]52;c;aGk=\033\\",
                                    "\033P$qm\033\\",
                                    "\033_Gx\033\\",
                                    "\033kx\033\\",
                                    "\033[6n",
                                    "\033[2A",
                                    "\033[2K",
                                    "\033[1K",
                                    "\033[?1049h",
                                    "\033[>4;2m",
                                    "\033[1 m",
                                    "\033(0",
                                    "\033c",
                                    "\033#8",
                                    "\23331m",
                                    "\302\2336n",
                                    "\2350;x\234",
                                    "\302\2350;é\302\234",
                                    "\302\205",
                                    "\b\a\v\f\016\005\177",
                                    "\342\200\256",
                                    "\342\201\246",
                                    "\342\200\250",
                                    "\033[1\030"}) {
    CAPTURE(printable(control));
    CHECK(filtered("<" + control + ">") == "| <>\n");
  }
}

TEST_CASE("terminal filter: an unfinished sequence ends at a newline or a bound") {
  CHECK(filtered("a\033]0;title\nb\033[1\nc") == "| a\n| b\n| c\n");
  CHECK(filtered("\033P" + std::string(10000, 'x') + "end").ends_with("end\n"));
  CHECK(filtered("\033[" + std::string(1000, '0') + "1ma") == "| a\n");
}

TEST_CASE("terminal filter: invalid UTF-8 is shown as U+FFFD") {
  CHECK(filtered("\377 \342\235 \355\240\200 \340\200\233 \342\202") == "| � � � � �\n");
}

TEST_CASE("terminal filter: feeding goes on afresh after finish") {
  TerminalFilter filter("| ");
  CHECK(filter.feed("\033[31ma\033]") == "| \033[31ma");
  CHECK(filter.finish() == "\033[0m\n");
  CHECK(filter.finish().empty());
  CHECK(filter.feed("b\n") == "| b\n");
}

TEST_CASE("terminal filter: random input comes out harmless, and the same however it is split") {
  const auto parts =
      split("\033,\033[,\033],[,m,m,K,;,:,1,38,5,0,\n,\r,\a,\\,text,é,\302,\233,\235,\342,\200,\256,\360", ',');
  std::mt19937 random(1);
  for (int round = 0; round < 3000; ++round) {
    std::string input;
    for (int count = 0; count < 40; ++count) input += parts[random() % parts.size()];
    CAPTURE(printable(input));
    const auto output = filtered(input);
    REQUIRE(is_harmless(output));
    REQUIRE(filtered(input, 1) == output);
    REQUIRE(filtered(input, 2 + random() % 9) == output);
  }
}

}  // namespace
}  // namespace sandglass
