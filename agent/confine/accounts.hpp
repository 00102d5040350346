// The users of the image, read from its own files.
#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace sandglass {

struct Account {
  std::string name;
  uid_t uid = 0;
  gid_t gid = 0;
  std::vector<gid_t> groups;
  std::string home;
  std::string shell;
  // Root, and the members of the sudo group but for `agent`. Everyone else is confined.
  bool privileged = false;
};

// By name or uid. Throws Code::unknown_user.
Account find_account(const std::string& user);

// Remembers accounts for as long as the files that define them are unchanged.
class Accounts {
 public:
  const Account& find(const std::string& user);

 private:
  std::array<std::int64_t, 4> stamp_{};
  std::map<std::string, Account> known_;
};

}  // namespace sandglass
