#pragma once

#include "supervisor/http/http_connection.hpp"
#include "supervisor/preview/head.hpp"
#include "supervisor/service/live_sandbox.hpp"

namespace sandglass {

// Carries one request to a port of the guest, and its reply back; for a WebSocket, all that follows too. A connection
// carries no second request, so nothing that a guest sends can pass for another's reply. An Error comes only before
// any of the reply has been sent; any other exception means that the connection must be dropped.
void pass_to_guest(const std::shared_ptr<LiveSandbox>& sandbox, std::uint16_t port, Head request,
                   HttpConnection& client, const PreviewRules& rules);

}  // namespace sandglass
