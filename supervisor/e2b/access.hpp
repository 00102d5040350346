// Who calls into a sandbox, and as which of its users.
#pragma once

#include "supervisor/api/call.hpp"
#include "supervisor/api/routes.hpp"
#include "supervisor/service/keys.hpp"

namespace sandglass::e2b {

// The image that stands for the SDK's default template, and its user.
constexpr const char* default_image = "e2b";
constexpr const char* default_user = "user";

std::string access_token(Home& home, const Principal& who, const std::string& id);

struct Visitor {
  std::string sandbox;
  Bearer bearer;
};
// By the request's access token, or by the signature of its URL. Throws if neither is right.
Visitor visitor_of(const Call& call, const Endpoint& endpoint);

// The one that the request names, else `user`, else `agent` in an image that has no `user`.
std::string user_of(const Call& call);
// Without a leading "~", since relative paths start at home.
std::string guest_path(const std::string& path);

}  // namespace sandglass::e2b
