#include "agent/files/tool.hpp"

#include <grp.h>
#include <sys/capability.h>
#include <sys/fsuid.h>
#include <unistd.h>

#include <csignal>

#include "agent/bundle/collect.hpp"
#include "agent/confine/accounts.hpp"
#include "agent/files/handover.hpp"
#include "agent/files/operations.hpp"
#include "agent/files/watch.hpp"
#include "agent/net/inbound.hpp"
#include "common/base/fd.hpp"

namespace sandglass {
namespace {

constexpr int request_descriptor = 3;

using Action = void (*)(const ToolRequest&);

Action action_of(Tool tool) {
  switch (tool) {
    case Tool::read:
      return send_file;
    case Tool::write:
      return receive_file;
    case Tool::write_many:
      return receive_files;
    case Tool::stat:
      return describe_file;
    case Tool::list:
      return list_folder;
    case Tool::move:
      return move_file;
    case Tool::remove:
      return remove_file;
    case Tool::mkdir:
      return make_folder;
    case Tool::watch:
      return watch_files;
    case Tool::pack:
      return send_folder;
    case Tool::unpack:
      return receive_folder;
    case Tool::adopt:
      return adopt_roots_files;
    case Tool::seal:
      return seal_source;
    case Tool::bundle:
      return collect_bundle;
    case Tool::connect:
      return connect_to_port;
  }
  return nullptr;
}

// Changing the filesystem uid switches off root's capabilities over files, which can then be switched on again.
void act_on_behalf_of(const Account& account) {
  const std::unique_ptr<std::remove_pointer_t<cap_t>, int (*)(void*)> roots(::cap_get_proc(), ::cap_free);
  check(::chdir(account.home.c_str()), "enter", account.home);
  check(::setgroups(account.groups.size(), account.groups.data()), "join the groups of", account.name);
  ::setfsgid(account.gid);
  ::setfsuid(account.uid);
  if (account.privileged) check(::cap_set_proc(roots.get()), "keep access to files");
}

Code code_for(int error_number) {
  switch (error_number) {
    case ENOENT:
      return Code::not_found;
    case EACCES:
    case EPERM:
      return Code::forbidden;
    case EEXIST:
    case ENOTEMPTY:
      return Code::conflict;
    case ENOSPC:
    case EDQUOT:
      return Code::disk_full;
    default:
      return Code::file_error;
  }
}

}  // namespace

int run_tool() {
  std::signal(SIGPIPE, SIG_IGN);
  ToolRequest request;
  try {
    std::string encoded;
    read_into(request_descriptor, [&](std::string_view piece) { encoded += piece; });
    request = decode<ToolRequest>(encoded);
    if (request.on_behalf_of) act_on_behalf_of(find_account(*request.on_behalf_of));
    action_of(request.tool)(request);
    return 0;
  } catch (const Error& error) {
    const auto code = error.code() == Code::unknown_user ? error.code() : code_for(error.error_number());
    const auto& path = error.subject().empty() ? request.path : error.subject();
    write_all(STDERR_FILENO, encode(Failure::of(Error(code, error.what(), path, error.error_number()))));
    return 1;
  }
}

}  // namespace sandglass
