// Ways into a guest. Each is a process of the named user that carries one connection on its standard streams, so it is
// confined like any command, and nothing in the guest listens for it. What it carries is neither masked nor logged.
#pragma once

#include "common/wire/messages.hpp"

namespace sandglass {

struct TunnelRequest {
  std::string name;
  std::string user = agent_user;
  std::optional<std::uint16_t> port;          // To this port on the guest's loopback,
  std::optional<std::string> ssh_public_key;  // or to an sshd that lets in only this key.

  void fields(auto& field) {
    field.required("name", name);
    field("user", user);
    field("port", port);
    field("ssh_public_key", ssh_public_key);
  }
};

struct SshHostKey {
  std::string key;  // "ssh-ed25519" and its base64.

  void fields(auto& field) { field("key", key); }
};

CommandSpec tunnel_command(const TunnelRequest& request);
// Prints the public host key that this user's sshd has in this sandbox.
CommandSpec host_key_command(const std::string& user);
// The type and key of an OpenSSH public key, without anything else that the text holds.
std::optional<std::string> bare_public_key(std::string_view text);

}  // namespace sandglass
