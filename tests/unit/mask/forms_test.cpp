#include "common/base/text.hpp"
#include "common/mask/encodings.hpp"
#include "tests/unit/mask/helpers.hpp"

using namespace sandglass;
using namespace sandglass::mask_test;
using namespace std::string_literals;

namespace {

constexpr const char* plain_secret = "q7Lw2Zr9Xk4Tb8Vn3Hs6Jd5Fg1";

std::string pem(std::string_view prefix, std::string_view line_end) {
  std::string text;
  for (const char* line : {"-----BEGIN TEST KEY-----", "Tm90IGEgcmVhbCBrZXksIG9ubHkgdGhlIGZpcnN0IGxpbmUgb2Ygb25l",
                           "YW5kIHRoZSBzZWNvbmQ=", "-----END TEST KEY-----"}) {
    text.append(prefix).append(line).append(line_end);
  }
  return text;
}

}  // namespace

TEST_CASE("blanks around a secret are no part of it") {
  CHECK(hidden({plain_secret + "\n"s}, "<"s + plain_secret + ">\n" + plain_secret + "\nnext") == "<***>\n***\nnext");
}

TEST_CASE("a prefix is masked from 20 bytes on") {
  CHECK(hidden({plain_secret}, "q7Lw2Zr9Xk4Tb8Vn3Hs...") == "q7Lw2Zr9Xk4Tb8Vn3Hs...");
  CHECK(hidden({plain_secret}, "q7Lw2Zr9Xk4Tb8Vn3Hs6...") == "***...");
  CHECK(hidden({plain_secret}, "cut at q7Lw2Zr9Xk4Tb8Vn3Hs6Jd") == "cut at ***");
}

TEST_CASE("derived forms need eight bytes") {
  CHECK(hidden({"hunter2"}, "hunter2 aHVudGVyMg== hun\nter2") == "*** aHVudGVyMg== hun\nter2");
  CHECK(hidden({"hunter22"}, "hunter22 aHVudGVyMjI= aHVudGVyMjIK hunt\ner22") == "*** *** *** ***");
}

TEST_CASE("noise does not hide a secret from the masker") {
  CHECK(hidden({plain_secret}, "\x1b[01;31m\x1b[Kq7Lw\x1b[m\x1b[K2Zr9Xk4Tb8Vn3Hs6Jd5Fg1\x1b[0m") ==
        "\x1b[01;31m\x1b[K***\x1b[0m");
  CHECK(hidden({plain_secret}, "q7Lw2Zr9\r\nXk4Tb8Vn\x1b(B\x1b[m3Hs6Jd5Fg1\r\n") == "***\r\n");
  CHECK(hidden({"hunter22"}, "h\0u\0n\0t\0e\0r\0002\0002\0"s) == "***\0"s);
}

TEST_CASE("a secret that looks like noise is still masked whole") {
  CHECK(hidden({"my-own-secret"}, "\x1b[my-own-secret") == "\x1b[***");
  CHECK(hidden({"12345678"}, "\x1b[12345678m") == "\x1b[***m");
  CHECK(hidden({"ab\ncdefghijk"}, "<ab\ncdefghijk>") == "<***>");
  CHECK(hidden({"a\nb\nc"}, "<a\nb\nc> abc") == "<***> abc");
}

TEST_CASE("escapes are read in any spelling, and one inside another") {
  for (const char* form :
       {"p@ss/\"w\xc3\xb6rd\" &co", "p%40ss%2F%22w%C3%B6rd%22%20%26co", "p%40ss/%22w%c3%b6rd%22+%26co",
        "p%2540ss%252F%2522w%25C3%25B6rd%2522%2520%2526co", R"(p@ss\/\"w\u00F6rd\" \u0026co)",
        R"(p@ss/\\\"w\\u00f6rd\\\" &co)", R"(p@ss/\"w\303\266rd\"\ \&co)", R"(p@ss/"w\xc3\xb6rd" &co)",
        "p@ss&#x2F;&quot;w&#246;rd&#34; &amp;co", R"(p@ss/\u0026quot;w\u00f6rd\u0026quot; \u0026amp;co)"}) {
    CAPTURE(form);
    CHECK(hidden({"p@ss/\"w\xc3\xb6rd\" &co"}, "100% <"s + form + ">\\") == "100% <***>\\");
  }
}

TEST_CASE("what only looks like an escape in a secret is matched as it is") {
  CHECK(hidden({R"(a%2Fb"c\nd&amp;)"}, R"(<a%2Fb"c\nd&amp;> <a%2Fb\"c\\nd&amp;>)") == "<***> <***>");
  CHECK(hidden({"nice-secret", "2Fast2Guess"}, R"(\nice-secret %2Fast2Guess)") == R"(\*** %***)");
}

TEST_CASE("a secret of several lines is masked however they are joined") {
  const std::vector<std::string> key{pem("", "\n")};
  for (const char* line_end : {"\n", "\r\n", " ", "\\n"}) CHECK(hidden(key, pem("", line_end)) == "***"s + line_end);
  CHECK(hidden(key, pem("> ", "\n")) == "> -----BEGIN TEST KEY-----\n> ***\n> ***\n> -----END TEST KEY-----\n");
}

TEST_CASE("the short and boilerplate lines of a secret stay readable") {
  const std::string other = "-----BEGIN TEST KEY-----\nT3RoZXI=\n-----END TEST KEY-----\n";
  CHECK(hidden({pem("", "\n")}, other) == other);
  const std::string file = "[production]\nsecret_access_key_name = q7Lw2Zr9Xk4T\nx = 1\ncredentials:\n";
  const std::string similar = "[production]\nsecret_access_key_name = unset\nx = 1\ncredentials:\n";
  CHECK(hidden({file}, similar) == similar);
  CHECK(hidden({file}, "2: secret_access_key_name = q7Lw2Zr9Xk4T\n") == "2: ***\n");
}

TEST_CASE("the password of a URL is a secret of its own, unless it is a common word") {
  CHECK(hidden({"postgres://app:s3cr%40t-pw@db/x"}, "s3cr%40t-pw s3cr@t-pw czNjckB0LXB3 app") == "*** *** *** app");
  CHECK(hidden({"redis://:with/a/slash@cache:6379/0"}, "with/a/slash") == "***");
  CHECK(hidden({"postgres://postgres:postgres@db/x"}, "postgres://postgres:postgres@db/x postgres") == "*** postgres");
  CHECK(hidden({"https://hooks.example.com/T0/q7Lw2Zr9"}, "https://hooks.example.com/docs") ==
        "https://hooks.example.com/docs");
}

TEST_CASE("the long values of JSON are secrets of their own") {
  const std::string json = R"({
  "type": "service_account",
  "private_key_name": "q7Lw2Zr9Xk4T",
  "nested": {"pin": "12", "lines": "first \"line\"\nsecond line"}
})";
  CHECK(hidden({json}, "q7Lw2Zr9Xk4T, first \"line\", second line") == "***, ***, ***");
  const std::string harmless = "{}\n{\n  \"type\": \"service_account\",\n  \"private_key_name\": 12\n}\n";
  CHECK(hidden({json}, harmless) == harmless);
  CHECK(hidden({json}, json) == "{\n***");
}

TEST_CASE("the largest secret is one mark in each form") {
  std::string large;
  for (unsigned number = 0; large.size() < 65000; ++number) large += std::to_string(number * 2654435761U) + "x";
  const auto set = set_of({large});
  for (const std::string& form : {large, large.substr(0, 30001), to_hex(large), mask::base64_from(large, 0)}) {
    CHECK(masked(set, Shapes::keep, "<" + form + ">") == "<***>");
  }
  CHECK(masked(set_of({std::string(65535, 'a') + "b"}), Shapes::keep, std::string(70000, 'a') + "b!") == "***!");
}
