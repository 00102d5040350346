#include "supervisor/web/routes.hpp"

#include <algorithm>

#include "common/base/text.hpp"
#include "supervisor/service/entrance.hpp"
#include "supervisor/spec/requests.hpp"
#include "supervisor/web/assets.hpp"

namespace sandglass {
namespace {

// xterm.js writes style elements. No text can become markup or a script, since Trusted Types has no policy to allow it.
constexpr const char* page_policy =
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types "
    "'none'";

const char* type_of(std::string_view name) {
  if (name.ends_with(".html")) return "text/html; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  if (name.ends_with(".svg")) return "image/svg+xml";
  return name.ends_with("js") ? "text/javascript; charset=utf-8" : "text/plain; charset=utf-8";
}

void send_asset(Exchange& exchange, std::string_view name) {
  const auto assets = page_assets();
  const auto asset = std::ranges::find(assets, name, &Asset::name);
  if (asset == assets.end()) throw Error(Code::not_found, "the page has no file " + in_quotes(name));
  exchange.set_header("Content-Security-Policy", page_policy);
  exchange.set_header("Cross-Origin-Opener-Policy", "same-origin");
  exchange.set_header("Referrer-Policy", "no-referrer");
  exchange.set_header("Cache-Control", "no-cache");
  exchange.reply(200, type_of(name), std::string(asset->content));
}

}  // namespace

// A session is sent in a header and never in a cookie, so another site cannot make a browser use it.
std::vector<Route> page_routes(Entrance& entrance) {
  const auto sign_in = [&entrance](Exchange& exchange) {
    const StringMap reply{{"session", entrance.open_session(exchange.body(1_KiB))}};
    exchange.set_header("Cache-Control", "no-store");
    exchange.reply(201, json_type, encode(reply, Encoding::json));
  };
  const auto sign_out = [&entrance](Exchange& exchange) {
    entrance.close_session(exchange.body(1_KiB));
    exchange.reply(200, json_type, "{}");
  };
  return {
      {"GET", "/", [](Exchange& exchange) { send_asset(exchange, "index.html"); }},
      {"GET", "/page/{name}", [](Exchange& exchange) { send_asset(exchange, exchange.parameter("name")); }},
      {"POST", "/page/sign-in", sign_in},
      {"POST", "/page/sign-out", sign_out},
  };
}

}  // namespace sandglass
