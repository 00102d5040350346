// Bodies of the requests and replies that let a browser in: to a preview, or to the page.
#pragma once

#include "common/wire/schema.hpp"

namespace sandglass {

struct PreviewRequest {
  std::optional<std::uint16_t> port;  // Left out, `is_public` is about every port.
  std::optional<bool> is_public;      // Left out, it stays as it is.

  void fields(auto& field) {
    field("port", port);
    field("public", is_public);
  }
};

struct PreviewLink {
  std::string url;  // With the token, unless it is public.
  bool is_public = false;
  std::optional<std::string> token;

  void fields(auto& field) {
    field("url", url);
    field("public", is_public);
    field("token", token);
  }
};

struct SignInLink {
  std::string ticket;
  std::string path;                   // Of the page, with the ticket.
  std::optional<std::string> origin;  // For the operator, who came by the home's socket.

  void fields(auto& field) {
    field("ticket", ticket);
    field("path", path);
    field("origin", origin);
  }
};

}  // namespace sandglass
