#include "agent/confine/accounts.hpp"

#include <fmt/core.h>
#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>

#include <cstdio>
#include <utility>

#include "common/base/text.hpp"
#include "common/wire/messages.hpp"

namespace sandglass {
namespace {

constexpr const char* users_file = "/etc/passwd";
constexpr const char* groups_file = "/etc/group";

// getpwnam would load the guest's own libraries into this process.
template <typename Entry, typename Visit>
void each_entry(const char* path, Entry* (*next)(FILE*), Visit visit) {
  const auto close = [](FILE* stream) { std::fclose(stream); };
  const std::unique_ptr<FILE, decltype(close)> file(std::fopen(path, "re"));
  if (!file) return;
  while (const Entry* entry = next(file.get())) visit(*entry);
}

void add_groups(Account& account) {
  account.groups = {account.gid};
  each_entry(groups_file, ::fgetgrent, [&](const group& entry) {
    for (char** member = entry.gr_mem; *member != nullptr; ++member) {
      if (account.name != *member) continue;
      account.groups.push_back(entry.gr_gid);
      if (entry.gr_name == std::string_view("sudo") && account.name != agent_user) account.privileged = true;
    }
  });
}

}  // namespace

Account find_account(const std::string& user) {
  const auto uid = parse_integer<uid_t>(user);
  std::optional<Account> found;
  std::optional<Account> agent;
  each_entry(users_file, ::fgetpwent, [&](const passwd& entry) {
    const Account account{entry.pw_name, entry.pw_uid,   entry.pw_gid,     {},
                          entry.pw_dir,  entry.pw_shell, entry.pw_uid == 0};
    if (!found && (user == account.name || uid == account.uid)) found = account;
    if (!agent && account.name == agent_user) agent = account;
  });
  // A container image's USER shares its uid with `agent`, and has no more rights under its own name.
  if (found && agent && found->uid == agent->uid) found = agent;
  if (!found && (user == "root" || uid == 0)) found = {"root", 0, 0, {}, "/", "/bin/sh", true};
  if (!found) {
    throw Error(Code::unknown_user,
                fmt::format("the image has no user {}; try agent, runner or root", in_quotes(user)));
  }
  add_groups(*found);
  return *found;
}

const Account& Accounts::find(const std::string& user) {
  struct stat users{};
  struct stat groups{};
  ::stat(users_file, &users);
  ::stat(groups_file, &groups);
  const auto changed = [](const struct stat& file) {
    return file.st_ctim.tv_sec * 1'000'000'000 + file.st_ctim.tv_nsec;
  };
  const std::array<std::int64_t, 4> stamp{changed(users), users.st_size, changed(groups), groups.st_size};
  if (std::exchange(stamp_, stamp) != stamp) known_.clear();
  const auto known = known_.find(user);
  return known != known_.end() ? known->second : known_[user] = find_account(user);
}

}  // namespace sandglass
