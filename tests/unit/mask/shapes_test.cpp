#include "common/mask/shapes.hpp"

#include <random>

#include "tests/unit/mask/helpers.hpp"

using namespace sandglass;
using namespace sandglass::mask_test;
using namespace std::string_literals;

namespace {

std::string logged(std::string_view text) { return hidden({}, text, Shapes::mask); }

// These are put together here so that no scanner takes this file for a leak.
std::string token() { return "ghp_" + repeated("a1B2", 9); }
std::string jwt() { return "eyJ" + repeated("hbGc", 4) + ".eyJ" + repeated("zdWI", 5) + "." + repeated("s-_9", 8); }
std::string armour(const char* word) { return "-----"s + word + " RSA PRIVATE" + " KEY-----"; }

std::string key(const std::string& joint, const std::string& full = repeated("Ab+/", 16),
                const std::string& last = "Zz==") {
  return armour("BEGIN") + joint + full + joint + full + joint + last + joint + armour("END");
}

}  // namespace

TEST_CASE("each token in the table is masked from its least length on") {
  const std::string padding(40, ' ');
  for (const mask::Shape& shape : mask::all_shapes()) {
    if (shape.kind != mask::Shape::Kind::token) continue;
    const std::string whole = std::string(shape.prefix) + std::string(shape.least, 'A');
    const std::string too_short = whole.substr(0, whole.size() - 1);
    CHECK(logged(whole) == "***");
    CHECK(logged(("\xc3\xa9" + whole).append(padding)) == "\xc3\xa9***" + padding);
    CHECK(logged(too_short) == too_short);
  }
}

TEST_CASE("shapes are left alone in data") { CHECK(hidden({}, token(), Shapes::keep) == token()); }

TEST_CASE("a token is masked at the start of a word only") {
  for (const std::string before : {"TOKEN=", "\x1b[31m", "line\\n", "t%3D", "\\u003d", "'"}) {
    CHECK(logged(before + token() + "\n") == before + "***\n");
  }
  CHECK(logged("hi" + token()) == "hi" + token());
}

TEST_CASE("a JWT is masked whole") { CHECK(logged("id=" + jwt() + " ok") == "id=*** ok"); }

TEST_CASE("the password in a URL is masked") {
  CHECK(logged("git clone https://me:p@ss:w@host/a@b") == "git clone https://me:***@host/a@b");
  CHECK(logged(R"("redis:\/\/:pw@cache\/0")") == R"("redis:\/\/:***@cache\/0")");
  CHECK(logged("https://" + token() + ":x-oauth-basic@host") == "https://***:***@host");
}

TEST_CASE("the signature in a signed URL is masked") {
  const std::string value = repeated("0f", 32);
  CHECK(logged("/o?X-Amz-Expires=60&X-Amz-Signature=" + value + "&a=1") ==
        "/o?X-Amz-Expires=60&X-Amz-Signature=***&a=1");
  CHECK(logged("/o?sv=1&amp;sig=" + value + "%3D\"") == "/o?sv=1&amp;sig=***\"");
  CHECK(logged("SignedHeaders=host, Signature=" + value) == "SignedHeaders=host, Signature=***");
}

TEST_CASE("the value of an Authorization header is masked") {
  CHECK(logged("> Authorization: Bearer abc.123\r\n") == "> Authorization: Bearer ***\r\n");
  CHECK(logged("proxy-authorization:basic dTpw") == "proxy-authorization:basic ***");
  CHECK(logged("{'Authorization': '" + repeated("k9", 12) + "'}") == "{'Authorization': '***'}");
  CHECK(logged("AUTHORIZATION: Custom " + repeated("k9", 12)) == "AUTHORIZATION: Custom ***");
}

TEST_CASE("the body of a private key is masked however its lines are joined") {
  for (const char* joint : {"\n", "\r\n", " ", "\\n", "\n#8 0.31 key: ", "\x1b[0m\n\x1b[32m"}) {
    CHECK(logged(key(joint) + "\ndone\n") == key(joint, "***", "***") + "\ndone\n");
  }
}

TEST_CASE("a private key with no end does not swallow the log") {
  const std::string rest = repeated("the build goes on\n", 20) + "commit " + repeated("0f", 20) + "\n";
  CHECK(logged(armour("BEGIN") + "\n" + rest) == armour("BEGIN") + "\n" + rest);
  CHECK(logged(armour("BEGIN") + "\n" + repeated("Ab+/", 16) + "\nAb+") == armour("BEGIN") + "\n***\n***");
}

TEST_CASE("what merely resembles a credential stays readable") {
  for (const std::string& text : {
           "commit " + repeated("9f3a", 10) + " sha256:" + repeated("9f3a", 16),
           "123e4567-e89b-12d3-a456-426614174000"s,
           "npm_config_registry_of_the_whole_organisation hf_hub_download sk-learn-is-a-library-for-learning"s,
           "http://localhost:8080/@scope/name ssh://git@host:22/repo https://[::1]:443 https://u:***@host"s,
           "Authorization: Bearer $TOKEN; authorization: denied by policy"s,
           "call(name, token=the_token_of_the_caller, signature=the_signature_of_it)"s,
           "-----BEGIN CERTIFICATE-----\n" + repeated("Ab+/", 16) + "\n-----END CERTIFICATE-----\n",
       }) {
    Masker masker(set_of({}), Shapes::mask);
    masker.feed(text);
    CHECK(masker.matches() == 0);
    CHECK(logged(text) == text);
  }
}

TEST_CASE("shapes and escapes are masked the same however the input is split") {
  const std::vector<std::string> pieces{token(),
                                        jwt(),
                                        armour("BEGIN"),
                                        armour("END"),
                                        repeated("Ab+/", 5),
                                        "sk-",
                                        "ant-",
                                        "eyJ",
                                        "://",
                                        ":",
                                        "@",
                                        ".",
                                        "Authorization: ",
                                        "Bearer ",
                                        "?sig=",
                                        " ",
                                        "\n",
                                        "\r",
                                        "\\n",
                                        "\\",
                                        "%",
                                        "%25",
                                        "2F",
                                        "/",
                                        "&",
                                        "amp;",
                                        "\x1b[",
                                        "0m",
                                        "-----",
                                        "x",
                                        "ab/cd",
                                        "ab%2Fcd",
                                        "&ef\\",
                                        "%26ef%5C",
                                        "ab\\/cd&ef\\\\"};
  const auto set = set_of({"ab/cd&ef\\", "/x/x/x/x"});
  for (unsigned seed = 0; seed < 3000; ++seed) {
    std::mt19937 random(seed);
    std::string text;
    for (int count = 0; count < 60; ++count) text += pieces[random() % pieces.size()];
    CAPTURE(text);
    REQUIRE(masked_in_pieces(Masker(set, Shapes::mask), text, [&] { return 1 + random() % (1 + seed % 90); }) ==
            masked(set, Shapes::mask, text));
  }
}
