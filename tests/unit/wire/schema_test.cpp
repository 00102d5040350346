#include <doctest/doctest.h>

#include "common/wire/messages.hpp"
#include "tests/unit/image/support.hpp"

namespace sandglass {
namespace {

using namespace std::string_literals;
using doctest::Contains;
using image_test::error_of;

template <typename T>
std::string schema_refusal(std::string_view text, Encoding encoding = Encoding::json) {
  return error_of([&] { decode<T>(text, encoding, Unknown::refuse); });
}

TEST_CASE("a message keeps every byte through MessagePack") {
  const CommandSpec sent{.argv = {"a\0\xff"s, ""}, .env = {{"A", "\xc3"}}, .timeout = 1500ms, .terminal = {{1, 65535}}};
  const auto got = decode<CommandSpec>(encode(sent));
  CHECK(got.argv == sent.argv);
  CHECK(got.env == sent.env);
  CHECK(got.timeout == sent.timeout);
  CHECK(got.terminal->columns == 65535);
  CHECK_FALSE(got.script);
}

TEST_CASE("JSON stays valid whatever bytes a text has") {
  CHECK(encode(StringMap{{"a", "\xff\n"}}, Encoding::json) == "{\"a\":\"\xef\xbf\xbd\\n\"}");
}

TEST_CASE("a field from a newer version is ignored, and a missing one keeps its default") {
  const auto size = decode<TerminalSize>(R"({"rows": 5, "pixels": {"x": [1]}, "columns": null})", Encoding::json);
  CHECK(size.rows == 5);
  CHECK(size.columns == 80);
}

TEST_CASE("what a person wrote may hold no unknown, missing or repeated key") {
  CHECK(schema_refusal<TerminalSize>(R"({"colums": 1})") == R"(unknown key "colums"; did you mean "columns"?)");
  CHECK(schema_refusal<Welcome>("{}").c_str() == Contains("\"version\" is missing"));
  CHECK(schema_refusal<TerminalSize>(R"({"rows": 1, "rows": 2})").c_str() == Contains("appears twice"));
}

TEST_CASE("a number outside its field's range is refused and not wrapped") {
  for (const char* rows : {"65536", "-1", "1.5", "1e30", "18446744073709551615", "\"4GB\"", "[]", "true"}) {
    CAPTURE(rows);
    CHECK(schema_refusal<TerminalSize>("{\"rows\": "s + rows + "}").c_str() == Contains("\"rows\": "));
  }
  CHECK(schema_refusal<CommandSpec>(R"({"timeout": -1})").c_str() == Contains("\"timeout\": "));
  CHECK(schema_refusal<CommandSpec>(R"({"timeout": 1e300})").c_str() == Contains("\"timeout\": "));
  CHECK(schema_refusal<Usage>(R"({"cpu_percent": "nan"})").c_str() == Contains("finite"));
}

TEST_CASE("a document may be nested 16 levels deep and no more") {
  const auto parse = [](std::size_t depth) {
    return error_of([&] { parse_document(std::string(depth, '[') + std::string(depth, ']'), Encoding::json); });
  };
  CHECK(parse(16) == "no error");
  CHECK(parse(17).c_str() == Contains("nested more than 16"));
  CHECK(parse(1'000'000).c_str() == Contains("nested more than 16"));
}

TEST_CASE("MessagePack that is cut short or lies about a size is refused") {
  const auto whole = encode(CommandResult{.reason = CommandEnd::exited, .exit_code = 1});
  for (std::size_t size = 0; size < whole.size(); ++size) {
    CHECK(schema_refusal<CommandResult>(whole.substr(0, size), Encoding::msgpack).c_str() == Contains("malformed"));
  }
  for (const char* lie : {"\xdb\xff\xff\xff\xff", "\xdd\xff\xff\xff\xff", "\xdf\xff\xff\xff\xff"}) {
    CHECK(schema_refusal<CommandResult>(lie, Encoding::msgpack).c_str() == Contains("malformed"));
  }
}

TEST_CASE("the error for a malformed document does not quote it") {
  CHECK(schema_refusal<StringMap>(R"({"key": "hunter2-hunter2)").find("hunter2") == std::string::npos);
}

}  // namespace
}  // namespace sandglass
