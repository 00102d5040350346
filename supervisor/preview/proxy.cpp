#include "supervisor/preview/proxy.hpp"

#include <fmt/core.h>

#include "common/base/text.hpp"
#include "supervisor/preview/links.hpp"
#include "supervisor/preview/passage.hpp"
#include "supervisor/service/sandboxes.hpp"

namespace sandglass {
namespace {

constexpr auto token_headers = std::to_array({"sandglass-preview-token", "e2b-traffic-access-token"});

void reply(const HttpConnection& connection, int status, const std::string& text,
           const std::string& more_headers = {}) {
  connection.send(
      fmt::format("HTTP/1.1 {} \r\nContent-Type: text/plain; charset=utf-8\r\nX-Content-Type-Options: nosniff\r\n"
                  "Cache-Control: no-store\r\nConnection: close\r\nContent-Length: {}\r\n{}\r\n{}\n",
                  status, text.size() + 1, more_headers, text));
}

class Visit {
 public:
  Visit(Home& home, PreviewName name, Head head, HttpConnection& connection)
      : home_(home), name_(std::move(name)), head_(std::move(head)), connection_(connection) {}

  void answer(Sandboxes& sandboxes) {
    if (!head_.word(1).starts_with('/') || !head_.word(2).starts_with("HTTP/1.")) {
      throw Error(Code::invalid_argument, "the request is not valid HTTP/1.1");
    }
    if (redirect_from_link()) return;
    const auto sandbox = find(sandboxes);
    expect_reachable(sandbox->record());
    for (const char* header : token_headers) head_.remove(header);
    head_.remove_items("cookie", [&](std::string_view cookie) { return cookie.starts_with(cookie_start_); });
    pass_to_guest(sandbox, name_.port, std::move(head_), connection_, rules_);
  }

 private:
  // The token moves into a cookie that scripts cannot read, and out of the address that the guest's page would see.
  bool redirect_from_link() const {
    const auto target = head_.word(1);
    const auto mark = std::min(target.find('?'), target.size());
    const auto start = std::string(preview_token_name) + "=";
    std::optional<std::string> token;
    std::string others;
    for (const auto pair : split(std::string_view(target).substr(std::min(mark + 1, target.size())), '&')) {
      if (pair.starts_with(start)) token = pair.substr(start.size());
      if (!pair.starts_with(start)) others.append(others.empty() ? "?" : "&").append(pair);
    }
    if (!token) return false;
    check_preview_token(home_, *token, name_);
    // The dot keeps a path that starts with two slashes from naming another host.
    reply(connection_, 307, "You are let in.",
          fmt::format("Location: /.{}{}\r\nSet-Cookie: {}{}; Path=/; HttpOnly; SameSite=Lax{}\r\n",
                      target.substr(0, mark), others, cookie_start_, *token, rules_.domain ? "; Secure" : ""));
    return true;
  }

  // Without a token, a sandbox that is private cannot be told from one that does not exist.
  std::shared_ptr<LiveSandbox> find(Sandboxes& sandboxes) const {
    try {
      auto sandbox = sandboxes.find({}, name_.sandbox);
      if (is_public(sandbox->record(), name_.port)) return sandbox;
    } catch (const Error& error) {
      if (error.code() != Code::not_found) throw;
    }
    check_preview_token(home_, shown_token(), name_);
    return sandboxes.find({}, name_.sandbox);
  }

  std::string shown_token() const {
    for (const char* header : token_headers) {
      if (auto token = head_.value_of(header); !token.empty()) return token;
    }
    const auto cookies = head_.value_of("cookie");
    for (const auto cookie : split(cookies, ';')) {
      if (trim(cookie).starts_with(cookie_start_) && !is_from_other_sandbox())
        return std::string(trim(cookie).substr(cookie_start_.size()));
    }
    throw Error(Code::unauthenticated, "this preview is private; open it by the link that `sandglass preview` prints");
  }

  // All previews are of one site, so a browser sends the cookie along with the requests of another guest's page.
  bool is_from_other_sandbox() const {
    const auto origin = head_.value_of("origin");
    if (origin.empty())
      return head_.value_of("sec-fetch-site") == "same-site" && head_.value_of("sec-fetch-dest") != "document";
    if (origin == "null") return head_.value_of("sec-fetch-site") != "same-origin";
    const auto sender = PreviewName::of(origin.substr(origin.rfind('/') + 1), rules_);
    return !sender || sender->sandbox != name_.sandbox;
  }

  Home& home_;
  PreviewName name_;
  Head head_;
  HttpConnection& connection_;
  PreviewRules rules_ = home_.settings.current()->previews;
  // With this prefix, no other preview can set it.
  std::string cookie_start_ = fmt::format("{}{}=", rules_.domain ? "__Host-" : "", preview_token_name);
};

int status_of(const Error& error) {
  if (error.code() == Code::request_timeout) return 504;
  const bool is_guests = error.code() == Code::sandbox_ended || error.code() == Code::file_error;
  return is_guests ? 502 : http_status(error.code());
}

}  // namespace

Diversion preview_proxy(Home& home, Sandboxes& sandboxes) {
  return [&home, &sandboxes](std::string_view text, HttpConnection& connection) {
    auto head = Head::parse(text);
    const auto name = PreviewName::of(head.value_of("host"), home.settings.current()->previews);
    if (!name) return false;
    try {
      Visit(home, *name, std::move(head), connection).answer(sandboxes);
    } catch (const Error& error) {
      reply(connection, status_of(error), "Sandglass: " + home.without_host_paths(error.what()));
    }
    return true;
  };
}

}  // namespace sandglass
