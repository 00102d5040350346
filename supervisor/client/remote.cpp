#include "supervisor/client/remote.hpp"

#include <algorithm>
#include <cstdlib>

#include "common/base/text.hpp"
#include "supervisor/client/tls.hpp"
#include "supervisor/host/tcp_socket.hpp"

namespace sandglass {
namespace {

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return trim(value == nullptr ? "" : value);
}

StringMap headers_for(std::string_view authority) {
  const auto key = variable("SANDGLASS_API_KEY");
  if (std::ranges::any_of(key, [](unsigned char letter) { return std::isgraph(letter) == 0; })) {
    throw Error(Code::invalid_argument, "SANDGLASS_API_KEY has a space or a control character in it");
  }
  StringMap headers{{"Host", std::string(authority)}};
  if (!key.empty()) headers["Authorization"] = "Bearer " + std::string(key);
  return headers;
}

Fd connect_to(const HostPort& place, bool secure) {
  Fd socket;
  try {
    socket = connect_tcp(place);
  } catch (const Error& error) {
    throw ConnectionLost(std::string(error.what()) + " (SANDGLASS_URL)");
  }
  return secure ? speak_tls(std::move(socket), place.host) : std::move(socket);
}

}  // namespace

bool is_remote() { return !variable("SANDGLASS_URL").empty(); }

std::optional<HttpClient> remote_client() {
  if (!is_remote()) return std::nullopt;
  auto url = variable("SANDGLASS_URL");
  if (url.ends_with('/')) url.remove_suffix(1);
  const bool secure = url.starts_with("https://");
  const auto authority = secure || url.starts_with("http://") ? url.substr(url.find("//") + 2) : "";
  const auto place = HostPort::parse(authority, secure ? 443 : 80);
  // It is not shown, since it may have a password in it.
  if (!place)
    throw Error(Code::invalid_argument,
                "SANDGLASS_URL must be https://HOST or https://HOST:PORT, with no path or user");
  if (!secure && !place->is_loopback()) {
    throw Error(Code::invalid_argument, "SANDGLASS_URL would send your key and secrets in the clear; use https://");
  }
  return HttpClient([place = *place, secure] { return connect_to(place, secure); }, headers_for(authority));
}

}  // namespace sandglass
