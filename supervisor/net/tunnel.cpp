#include "supervisor/net/tunnel.hpp"

#include "common/base/text.hpp"
#include "common/wire/tools.hpp"

namespace sandglass {
namespace {

// The key is named after the sandbox, so a copy of this disk makes its own. Of two that race, the first link stays.
constexpr std::string_view ensure_host_key = R"sh(
[ -x /usr/sbin/sshd ] || { echo "the image has no sshd; add openssh-server to its recipe" >&2; exit 1; }
key=$HOME/.sandglass-host-key-$HOSTNAME
if [ ! -e "$key" ]; then
  ssh-keygen -q -t ed25519 -N '' -C '' -f "$key.$$" </dev/null >&2
  ln "$key.$$" "$key" 2>/dev/null || :
  rm "$key.$$" "$key.$$.pub"
fi
)sh";

// sshd starts a session with an environment of its own making, so the sandbox's is put into its settings.
constexpr std::string_view serve_ssh = R"sh(
folder=$(mktemp -d -p /dev/shm)
trap 'rm -r "$folder"' EXIT
echo "$AUTHORIZED_KEY" >"$folder/keys"
unset AUTHORIZED_KEY CI GIT_TERMINAL_PROMPT DEBIAN_FRONTEND
settings=
for name in $(compgen -e); do
  value=${!name}
  value=${value//\\/\\\\}
  [[ $name =~ ^(PWD|OLDPWD|SHLVL|_)$ || $value == *$'\n'* ]] || settings+=" \"$name=${value//\"/\\\"}\""
done
printf '%s\n' "HostKey \"$key\"" "AuthorizedKeysFile $folder/keys" "AllowUsers $USER" "SetEnv$settings" \
  'AuthenticationMethods publickey' 'StrictModes no' 'UsePAM no' 'PidFile none' 'LogLevel FATAL' 'PrintMotd no' \
  'PrintLastLog no' 'Subsystem sftp internal-sftp' >"$folder/config"
[ "$UID" != 0 ] || mkdir -p /run/sshd
/usr/sbin/sshd -i -e -f "$folder/config"
)sh";

CommandSpec with_host_key(std::string_view script, const std::string& user) {
  return {.script = std::string(ensure_host_key).append(script), .user = user, .cwd = "/", .raw = true, .tunnel = true};
}

}  // namespace

CommandSpec tunnel_command(const TunnelRequest& request) {
  if (request.port.has_value() == request.ssh_public_key.has_value() || request.port == 0) {
    throw Error(Code::invalid_argument, R"(give either a "port" from 1 to 65535 or an "ssh_public_key")");
  }
  auto command = request.port ? tool_command({.tool = Tool::connect, .port = *request.port}, request.user)
                              : with_host_key(serve_ssh, request.user);
  command.input = command.tunnel = true;
  if (request.port) return command;
  const auto key = bare_public_key(*request.ssh_public_key);
  if (!key) throw Error(Code::invalid_argument, "that is not an OpenSSH public key", "/ssh_public_key");
  command.env["AUTHORIZED_KEY"] = *key;
  return command;
}

CommandSpec host_key_command(const std::string& user) {
  auto command = with_host_key(R"(ssh-keygen -y -f "$key")", user);
  command.timeout = 1min;
  return command;
}

std::optional<std::string> bare_public_key(std::string_view text) {
  const auto words = split(trim(text.substr(0, text.find('\n'))), ' ');
  const auto is_plain = [](std::string_view word) {
    return word.size() <= 8192 &&
           lower_case(word).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789+/=-@.") == word.npos;
  };
  if (words.size() < 2 || !is_plain(words[0]) || !is_plain(words[1]) || !words[1].starts_with("AAAA"))
    return std::nullopt;
  return std::string(words[0]) + " " + std::string(words[1]);
}

}  // namespace sandglass
