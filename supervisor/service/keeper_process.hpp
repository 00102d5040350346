// A keeper as a process, known by its folder.
#pragma once

#include "supervisor/host/process.hpp"
#include "supervisor/keeper/protocol.hpp"

namespace sandglass {

// Whom keepers become: nobody in particular unless this process is root.
std::optional<HostUser> keeper_user(const Config& config);

struct KeeperProcess {
  Process process;
  Fd socket;  // Its standard input.
};

// `orders.directory` exists. A sandbox's socket takes connections as soon as either of these returns.
KeeperProcess start_keeper(Orders orders, Lifetime lifetime);
void commission(const KeeperProcess& spare, Orders orders);
// Kills the keeper that works in this folder, if there is one.
void kill_keeper(const std::string& directory);
// Removes the files that a keeper was writing when it was killed.
void remove_drafts(const std::string& directory);
// What it last wrote.
std::optional<KeeperStatus> read_keeper_status(const std::string& directory);

}  // namespace sandglass
