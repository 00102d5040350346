// How a browser gets in. A link carries a ticket, which buys one session. Both live in memory, and die with the
// process.
#pragma once

#include <mutex>

#include "supervisor/host/tcp_socket.hpp"
#include "supervisor/spec/principal.hpp"

namespace sandglass {

// Any thread may call.
class Entrance {
 public:
  static constexpr std::string_view session_prefix = "sgs_";

  // An address on loopback that serves the page and previews. The first call may open it.
  std::function<HostPort()> local_place;

  std::string issue_ticket(const Principal& who);
  // These two throw unless it is in force.
  std::string open_session(std::string_view ticket);
  Principal holder_of(std::string_view session);
  void close_session(std::string_view session);
  bool expects_visitor();

 private:
  struct Grant {
    Principal who;
    Instant expires_at;
  };
  using Grants = std::map<std::string, Grant>;  // By the digest of the secret.

  static std::string add(Grants& grants, const Principal& who, Duration life);
  static void drop_expired(Grants& grants);

  std::mutex mutex_;
  Grants tickets_;
  Grants sessions_;
};

}  // namespace sandglass
