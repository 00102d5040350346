// Answers the requests on one connection. This is the one place where an Error becomes a reply.
#pragma once

#include <span>

#include "supervisor/http/http_connection.hpp"

namespace sandglass {

// Returns when the connection is of no more use, or throws if the client has left or a streamed reply has failed.
void answer_requests(HttpConnection& connection, std::span<const Route> routes, const Diversion& diversion);
// Replies with `reason` without reading a request.
void turn_away(HttpConnection& connection, const Error& reason);

}  // namespace sandglass
