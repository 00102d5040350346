// `ssh`. OpenSSH does the work, and calls this program back for its connection and for the host key to expect.
#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>

#include "common/base/files.hpp"
#include "common/base/text.hpp"
#include "supervisor/cli/api.hpp"
#include "supervisor/cli/network_tunnel.hpp"
#include "supervisor/cli/print.hpp"
#include "supervisor/cli/subcommands.hpp"
#include "supervisor/host/paths.hpp"
#include "supervisor/host/process.hpp"

namespace sandglass::cli {
namespace {

std::string openssh_program(const std::string& name) {
  if (const auto path = find_program(name)) return *path;
  throw Error(Code::unavailable, name + " is not installed; install the package openssh-client");
}

// The caller's usual key, or else one that is made for this purpose.
std::string usual_identity() {
  const char* home = std::getenv("HOME");
  for (const char* type : {"ed25519", "ecdsa", "rsa"}) {
    auto path = fmt::format("{}/.ssh/id_{}", home == nullptr ? "" : home, type);
    if (file_exists(path + ".pub")) return path;
  }
  auto path = home_directory() + "/ssh_key";
  make_directories(home_directory());
  const Fd lock = lock_file(path + ".lock");
  if (!file_exists(path))
    Process({{openssh_program("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", path}}).wait();
  return path;
}

std::string identity_from(const std::optional<std::string>& option) {
  if (!option) return usual_identity();
  std::string path = std::filesystem::absolute(*option);
  if (path.ends_with(".pub")) path.resize(path.size() - 4);
  if (!file_exists(path + ".pub")) throw Error(Code::not_found, "there is no public key " + path + ".pub");
  return path;
}

// As one word, both for a shell and for ssh's own parser, which also expands "%".
std::string as_word(std::string_view word) {
  std::string text = "'";
  for (const char letter : word) {
    if (letter == '\n') throw Error(Code::invalid_argument, "ssh cannot be given " + in_quotes(word));
    if (letter == '\'' || letter == '\\')
      text += fmt::format("'\\{}'", letter);
    else
      text.append(letter == '%' ? 2 : 1, letter);
  }
  return text + "'";
}

// The guest is hostile, so it gets nothing of the caller's agent or display.
std::vector<std::string> settings_for(const std::string& id, const std::string& user, const std::string& identity) {
  std::string self = "/usr/bin/env";
  for (const char* name : {"SANDGLASS_HOME", "SANDGLASS_IMAGES"}) {
    if (const char* value = std::getenv(name))
      self += " " + as_word(fmt::format("{}={}", name, std::filesystem::absolute(value).string()));
  }
  self += fmt::format(" {} ssh {} --user %r", as_word(own_program("sandglass")), as_word(id));
  return {"User " + user,
          fmt::format("ProxyCommand {} --proxy --identity {}", self, as_word(identity)),
          fmt::format("KnownHostsCommand {} --host-key", self),
          "IdentityFile " + as_word(identity),
          "IdentitiesOnly yes",
          "StrictHostKeyChecking yes",
          "UserKnownHostsFile none",
          "GlobalKnownHostsFile none",
          "HostKeyAlgorithms ssh-ed25519",
          "ForwardAgent no",
          "ForwardX11 no"};
}

// ssh hangs up on its proxy as it exits. The guest's sshd is left to end by itself, so that what it started lives on.
int proxy(const std::string& id, const std::string& user, const std::string& identity) {
  std::signal(SIGHUP, SIG_IGN);
  const auto pass_on = [](std::string_view bytes) {
    try {
      print(bytes);
    } catch (const Error& error) {
      if (error.error_number() != EPIPE) throw;
    }
  };
  carry_tunnel(id, {.user = user, .ssh_public_key = read_file(identity + ".pub", 16_KiB)},
               {STDIN_FILENO, pass_on, [] {}});
  return 0;
}

}  // namespace

int ssh(Arguments& arguments) {
  std::string id;
  std::optional<std::string> user_option;
  std::optional<std::string> identity_option;
  std::vector<std::string> command;
  bool as_config = false;
  bool as_proxy = false;
  bool as_host_key = false;
  arguments.required("ID", id, "The sandbox");
  arguments.optional("-u,--user", user_option, "Whom to log in as [agent]");
  arguments.optional("-i,--identity", identity_option, "The key to log in with [your usual one]");
  arguments.flag("--config", as_config, "Print a block of ssh_config, for scp, rsync and editors");
  arguments.flag("--proxy", as_proxy, "Be ssh's ProxyCommand");
  arguments.flag("--host-key", as_host_key, "Print the host key, as a line of known_hosts");
  arguments.command(command);
  arguments.parse();

  const auto user = user_option.value_or(agent_user);
  check_identifier(user, "");
  if (as_proxy) return proxy(id, user, identity_from(identity_option));
  const auto host_key = Api().ask<SshHostKey>({"GET", sandbox_path(id, "/ssh-host-key"), {{"user", user}}}).key;
  if (as_host_key) {
    print(fmt::format("{} {}\n", id, bare_public_key(host_key).value()));
    return 0;
  }
  const auto settings = settings_for(id, user, identity_from(identity_option));
  if (as_config) {
    print(fmt::format("Host {}\n  {}\n", id, join(settings, "\n  ")));
    return 0;
  }
  std::vector<std::string> words{openssh_program("ssh"), "-F", "none"};
  for (const auto& setting : settings) words.insert(words.end(), {"-o", setting});
  words.insert(words.end(), {"--", id});
  words.insert(words.end(), command.begin(), command.end());
  std::signal(SIGPIPE, SIG_DFL);
  return check(::execv(words[0].c_str(), c_strings(words).data()), "run", words[0]);
}

}  // namespace sandglass::cli
