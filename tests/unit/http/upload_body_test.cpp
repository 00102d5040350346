#include "supervisor/e2b/upload_body.hpp"

#include <doctest/doctest.h>

#include "supervisor/e2b/rpc.hpp"

namespace sandglass::e2b {
namespace {

ByteSource in_pieces(std::string_view bytes, std::size_t size) {
  return [=](const ByteSink& sink) {
    for (std::size_t at = 0; at < bytes.size(); at += size) sink(bytes.substr(at, size));
  };
}

std::string parts_of(std::string_view body, std::size_t piece_size,
                     const char* type = "multipart/form-data; boundary=xy") {
  std::string seen;
  read_parts(in_pieces(body, piece_size), type,
             {.on_begin = [&](const std::string& name) { seen += "<" + name + ">"; },
              .on_content = [&](std::string_view piece) { seen += piece; },
              .on_end = [&] { seen += "."; }});
  return seen;
}

constexpr std::string_view two_files =
    "--xy\r\nContent-Disposition: form-data; name=\"file\"; filename=\"a;%22b\"\r\n\r\none\r\n--x\r\n"
    "\r\n--xy\r\nContent-Disposition: form-data; filename=c\r\nContent-Type: text/plain\r\n\r\n"
    "\r\n--xy--";

}  // namespace

TEST_CASE("parts do not depend on how the body is split") {
  for (std::size_t size = 1; size <= two_files.size(); ++size)
    CHECK(parts_of(two_files, size) == "<a;\"b>one\r\n--x\r\n.<c>.");
  CHECK(parts_of(two_files, 7, "multipart/form-data; boundary=\"xy\"; a=b") == parts_of(two_files, 7));
}

TEST_CASE("a multipart body that is cut anywhere, or has a head without end, is refused") {
  for (std::size_t size = 0; size < two_files.size(); ++size)
    CHECK_THROWS_AS(parts_of(two_files.substr(0, size), 5), Error);
  CHECK_THROWS_WITH(parts_of("--xy\r\n" + std::string(20000, 'a'), 999), doctest::Contains("longer than 16 KB"));
  CHECK_THROWS_WITH(parts_of(two_files, 5, "multipart/form-data"), doctest::Contains("needs a boundary"));
}

TEST_CASE("gzip is undone across pieces and members, and must be whole") {
  const auto hello = from_base64("H4sIAAAAAAAAA8tIzcnJBwCGphA2BQAAAA");
  const auto plain = [](const std::string& bytes, std::size_t size) {
    std::string text;
    gunzipped(in_pieces(bytes, size))([&](std::string_view piece) { text += piece; });
    return text;
  };
  for (const std::size_t size : {1, 25, 100}) CHECK(plain(hello + hello, size) == "hellohello");
  for (const auto& bad : {hello.substr(0, 24), hello + "junk", std::string()}) CHECK_THROWS_AS(plain(bad, 3), Error);
}

}  // namespace sandglass::e2b
