// Our two users in a container's root filesystem, which has been made this process's root folder.
#pragma once

#include "agent/confine/accounts.hpp"

namespace sandglass {

// `agent` with the ids and home of the image's USER, which is "NAME", "UID" or either with ":GROUP". If that is root or
// empty, `agent` is what it is in every other image.
Account agent_for(const std::string& user);
// With ids that the image does not use.
Account runner_beside(const Account& agent);
// Writes them into /etc/passwd and /etc/group, in place of any of the same names, and makes their homes.
void add_users(const Account& agent, const Account& runner);

}  // namespace sandglass
