#include "agent/container/users.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <sstream>

#include "common/base/files.hpp"
#include "common/base/text.hpp"
#include "common/wire/messages.hpp"

namespace sandglass {
namespace {

constexpr std::uint32_t usual_agent = 1500;
constexpr std::uint32_t usual_runner = 1001;

using Row = std::vector<std::string>;

// /etc/passwd or /etc/group. In both, a row starts with a name, a password and an id.
class Table {
 public:
  Table(const char* path, std::size_t columns) : path_(path) {
    const auto text = read_file_if_present(path).value_or("");
    for (const auto line : split(text, '\n')) {
      std::istringstream cells{std::string(line)};
      for (auto& cell : rows.emplace_back(columns)) std::getline(cells, cell, ':');
    }
  }

  Row* find(const std::string& name_or_id) {
    const auto row =
        std::ranges::find_if(rows, [&](const Row& each) { return each[0] == name_or_id || each[2] == name_or_id; });
    return row == rows.end() ? nullptr : &*row;
  }

  std::uint32_t id_of(const std::string& name_or_id) {
    const auto* row = find(name_or_id);
    if (const auto id = parse_integer<std::uint32_t>(row == nullptr ? name_or_id : (*row)[2])) return *id;
    throw Error(Code::unknown_user,
                fmt::format("its USER names {}, which is not in its {}", in_quotes(name_or_id), path_));
  }

  std::uint32_t free_id(std::uint32_t first, std::uint32_t taken) {
    while (first == taken || find(std::to_string(first)) != nullptr) ++first;
    return first;
  }

  void save() const {
    std::string text;
    for (const auto& row : rows) text += join(row, ":") + "\n";
    ::unlink(path_);
    write_file(path_, text, 0644);
  }

  std::vector<Row> rows;

 private:
  const char* path_;
};

Table users() { return {"/etc/passwd", 7}; }
Table groups() { return {"/etc/group", 4}; }

void add_member(Row& group, const std::string& name) { group[3] += (group[3].empty() ? "" : ",") + name; }

void add_user(Table& all_users, Table& all_groups, const Account& account) {
  const auto gid = std::to_string(account.gid);
  std::erase_if(all_users.rows, [&](const Row& row) { return row[0] == account.name; });
  all_users.rows.push_back({account.name, "*", std::to_string(account.uid), gid, "", account.home,
                            file_exists("/bin/bash") ? "/bin/bash" : "/bin/sh"});
  if (all_groups.find(gid) == nullptr) all_groups.rows.push_back({account.name, "x", gid, ""});
  if (file_exists(account.home)) return;
  make_directories(account.home, 0755);
  check(::chown(account.home.c_str(), account.uid, account.gid), "give away", account.home);
  check(::chmod(account.home.c_str(), 0700), "set the mode of", account.home);
}

// Root's commands start there, so it must exist.
std::string home_of_root(Table& all_users) {
  auto& home = (*all_users.find("0"))[5];
  if (!home.starts_with('/')) home = "/root";
  return home;
}

}  // namespace

Account agent_for(const std::string& user) {
  const auto name = user.substr(0, user.find(':'));
  auto all_users = users();
  const auto uid = name.empty() || name == "root" ? 0 : all_users.id_of(name);
  Account agent{agent_user, usual_agent, usual_agent, {}, "/home/agent"};
  if (uid == 0) return agent;
  agent.uid = uid;
  agent.gid = 0;  // As under Docker, for a uid that has no entry.
  auto all_groups = groups();
  if (const auto* row = all_users.find(name)) {
    agent.gid = all_groups.id_of((*row)[3]);
    if ((*row)[5].starts_with('/')) agent.home = (*row)[5];
    for (const auto& group : all_groups.rows) {
      if (std::ranges::count(split(group[3], ','), (*row)[0]) > 0) agent.groups.push_back(all_groups.id_of(group[2]));
    }
  }
  if (name.size() + 1 < user.size()) agent.gid = all_groups.id_of(user.substr(name.size() + 1));
  return agent;
}

Account runner_beside(const Account& agent) {
  return {runner_user,
          users().free_id(usual_runner, agent.uid),
          groups().free_id(usual_runner, agent.gid),
          {},
          file_exists("/home/runner") || agent.home == "/home/runner" ? "/home/sandglass-runner" : "/home/runner"};
}

void add_users(const Account& agent, const Account& runner) {
  make_directories("/etc", 0755);
  auto all_users = users();
  auto all_groups = groups();
  if (all_users.find("0") == nullptr) add_user(all_users, all_groups, {"root", 0, 0, {}, "/root"});
  make_directories(home_of_root(all_users));
  add_user(all_users, all_groups, agent);
  add_user(all_users, all_groups, runner);
  for (const auto gid : agent.groups) add_member(*all_groups.find(std::to_string(gid)), agent.name);
  if (all_groups.find("sudo") == nullptr) {
    all_groups.rows.push_back({"sudo", "x", std::to_string(all_groups.free_id(27, 0)), ""});
  }
  add_member(*all_groups.find("sudo"), runner.name);
  all_users.save();
  all_groups.save();
  if (file_exists("/etc/sudoers.d")) write_file("/etc/sudoers.d/runner", "runner ALL=(ALL:ALL) NOPASSWD: ALL\n", 0440);
}

}  // namespace sandglass
