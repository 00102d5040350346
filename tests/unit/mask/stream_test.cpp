#include "common/base/error.hpp"
#include "tests/unit/mask/helpers.hpp"

using namespace sandglass;
using namespace sandglass::mask_test;

namespace {

constexpr const char* streamed_secret = "q7Lw2Zr9Xk4Tb8Vn3Hs6Jd5Fg1";

Masker masker_of(const std::string& value = streamed_secret) { return {set_of({value}), Shapes::keep}; }

std::string shown(std::string_view output) { return std::string(output); }

}  // namespace

TEST_CASE("a secret that cannot be handled is refused by name, without being shown") {
  CHECK_NOTHROW(check_secret("PIN", "4821"));
  CHECK_NOTHROW(check_secret("KEY", std::string(65536, 'k')));
  CHECK_THROWS_WITH_AS(check_secret("PIN", "482\n"),
                       "secret PIN has fewer than 4 bytes, so it cannot be hidden; use a longer value", Error);
  CHECK_THROWS_WITH_AS(check_secret("KEY", std::string(65537, 'k')), doctest::Contains("KEY is larger than 64"), Error);
  CHECK(hidden({"", "482"}, "482") == "482");
}

TEST_CASE("text with no match is passed on without a copy") {
  const std::string text = repeated("compiling main.cpp\n", 5000);
  for (const auto& set : {set_of({}), set_of({streamed_secret})}) {
    Masker masker(set, Shapes::mask);
    const std::string_view output = masker.feed(text);
    CHECK(static_cast<const void*>(output.data()) == text.data());
    CHECK(output.size() == text.size());
    CHECK(masker.matches() == 0);
  }
}

TEST_CASE("only a live partial match is held back") {
  Masker masker = masker_of();
  CHECK(shown(masker.feed("\r[####  ] 50%")) == "\r[####  ] 50%");
  CHECK(shown(masker.feed(" q7Lw2Zr9X")) == " ");
  CHECK(shown(masker.feed("!")) == "q7Lw2Zr9X!");
  CHECK(shown(masker.feed("q7Lw2Zr9X")).empty());
  CHECK(shown(masker.feed("k4Tb8Vn3Hs6Jd5Fg1")) == "***");
  CHECK(shown(masker.feed("\n")) == "\n");
  CHECK(masker.matches() == 1);
}

TEST_CASE("a line does not wait for the next because its last letters could begin a secret") {
  Masker masker = masker_of();
  CHECK(shown(masker.feed("faq\n")) == "faq\n");
  CHECK(shown(masker.feed("see q7L\r\n")) == "see q7L\r\n");
  CHECK(shown(masker.feed("w2Zr9Xk4Tb8Vn3Hs6Jd5Fg1\n")) == "***\n");
  CHECK(shown(masker.feed("q7Lw\n")).empty());
}

TEST_CASE("finishing releases what is held and starts a new stream") {
  Masker masker = masker_of();
  CHECK(shown(masker.feed("a q7Lw2")) == "a ");
  CHECK(shown(masker.finish()) == "q7Lw2");
  CHECK(shown(masker.finish()).empty());
  CHECK(shown(masker.feed(std::string("b ") + streamed_secret + " \x1b[3")) == "b *** ");
  CHECK(shown(masker.finish()) == "\x1b[3");
}

TEST_CASE("typing a secret on a terminal shows its first three bytes at most") {
  Masker masker = masker_of();
  std::string screen;
  const auto type = [&](std::string_view keys) {
    for (const char key : keys) {
      screen += masker.feed({&key, 1});
      screen += masker.release_for_echo();
    }
  };
  type("q7");
  CHECK(screen == "q7");
  type("Lw2");
  CHECK(screen == "q7L");
  type(" ");
  CHECK(screen == "q7Lw2 ");
  type(streamed_secret);
  CHECK(screen == "q7Lw2 q7L***");
}

TEST_CASE("a pause releases nothing of a longer partial match") {
  Masker masker = masker_of();
  CHECK(shown(masker.feed("q7Lw2Zr9X")).empty());
  CHECK(shown(masker.release_for_echo()).empty());
}

TEST_CASE("secrets can be added in the middle of a match") {
  Masker masker(set_of({}), Shapes::keep);
  CHECK(shown(masker.feed("4821 ")) == "4821 ");
  masker.use(set_of({streamed_secret}));
  CHECK(shown(masker.feed("4821 q7Lw2Zr9X")) == "4821 ");
  masker.use(set_of({streamed_secret, "4821"}));
  CHECK(shown(masker.feed("k4Tb8Vn3Hs6Jd5Fg1 4821 ")) == "*** *** ");
}

TEST_CASE("matches that overlap become one mark") {
  CHECK(hidden({"abcdefghij", "ghijklmnop"}, "<abcdefghijklmnop>") == "<***>");
  CHECK(hidden({"abcdefghij", "defg"}, "<abcdefghij> <abcdefg>") == "<***> <abc***>");
  CHECK(hidden({"abab"}, "<abababab>") == "<***>");
  CHECK(hidden({"abcd"}, "<abcdabcd>") == "<******>");
}

TEST_CASE("a run of escaped line breaks hides no secret, though each of them could begin one") {
  const std::vector<std::string> secrets{"nice-secret-value", "0Another-secret"};
  CHECK(hidden(secrets, "<nice-" + repeated("\\n", 300) + "secret" + repeated("\\r\\n", 9) + "-value>") == "<***>");
  CHECK(hidden(secrets, "<n" + repeated("\\n", 300) + "ice-secret-value>") == "<***>");
  CHECK(hidden(secrets, "<" + repeated("%0A", 300) + "%0Dnother-secret>") == "<%***>");
  const std::string endless = masked(set_of(secrets), Shapes::keep, repeated("\\n", 50000) + "\\rice-secret-value>");
  CHECK(endless.ends_with("\\n\\***>"));
}

TEST_CASE("endless input is never held without bound") {
  const std::string key = std::string("-----BEGIN ") + "PRIVATE KEY-----\n";
  const std::vector<std::pair<std::string, std::string>> streams{
      {"q7Lw2", "\x1b[0m"},   {"q7Lw2", "\n"}, {"q7Lw2", "\\n"}, {"q7Lw2\x1b[", "1;"}, {"q7Lw2&#", "0"},
      {"https://user:", "x"}, {"eyJ", "x"},    {"ghp_", "x"},    {key, "x"},           {key, "QUJDREVGR0g\n"}};
  for (const auto& stream : streams) {
    CAPTURE(stream.first);
    Masker masker(set_of({streamed_secret}), Shapes::mask);
    masker.feed(stream.first);
    for (int round = 0; round < 20; ++round) masker.feed(repeated(stream.second, 5000));
    CHECK(masker.finish().size() <= 256);
  }
}
