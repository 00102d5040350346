// Changes to a sandbox's record. Each is stored before anyone is told.
#pragma once

#include "supervisor/service/home.hpp"
#include "supervisor/service/live_sandbox.hpp"

namespace sandglass {

using RecordChange = std::function<void(SandboxRecord&)>;

// `change` runs within the store's transaction. If that fails, this throws and nothing has changed.
void save(Home& home, LiveSandbox& sandbox, Durability durability, const RecordChange& change);
// Goes on if the store fails, on a full disk say, which must not end a healthy sandbox: the keeper's status file lets
// the next supervisor catch up.
void save_if_possible(Home& home, LiveSandbox& sandbox, const RecordChange& change,
                      Durability durability = Durability::crash);

// Ends the sandbox: forgets its source and secrets, meters it, and judges it if it is a lost run. If the store
// fails, it has ended in memory only, `ending_is_unstored` says so, and this is to be called again.
void conclude(Home& home, LiveSandbox& sandbox, const Progression& outcome);
// Meters it up to the pause, from which `outcome` comes.
void settle_pause(Home& home, LiveSandbox& sandbox, const Progression& outcome);
// For one that was to resume. Nothing of it is lost.
void stay_paused(Home& home, LiveSandbox& sandbox, const std::string& why);
Progression ended_by(const Ending& ending, const LiveSandbox& sandbox);

// Throws if the sandbox is no lost run.
void acknowledge(Home& home, LiveSandbox& sandbox, const Principal& who);

}  // namespace sandglass
