// From what the keeper asked for to what a child needs.
#pragma once

#include "agent/confine/confinement.hpp"
#include "agent/exec/cgroups.hpp"
#include "agent/exec/environment.hpp"
#include "agent/exec/spawn.hpp"
#include "common/mask/masker.hpp"

namespace sandglass {

// What all commands share.
struct Executor {
  // Also runs the image's start scripts.
  Executor(Loop& event_loop, Fd program);

  Loop& loop;
  Fd own_program;
  Cgroups cgroups;
  Confinement confinement;
  Reaper reaper{loop};
  Fd null = open_file("/dev/null", O_RDWR);
  Accounts accounts;
  Environment environment;
  std::shared_ptr<const SecretSet> secrets = compile_secrets({});
  std::string root;             // The folder of the container that commands run in, if any.
  std::string usual_directory;  // Where a confined command starts.
};

// Our ends of a child's descriptors. With a terminal, `input` and `output` are its master side.
struct Launched {
  pid_t pid = 0;
  Fd input;
  Fd output;
  Fd errors;
  Fd witness;
};

// Fills in `birth` and starts the child in `cgroup`.
Launched launch(Executor& executor, CommandSpec& spec, Birth& birth, const Cgroup& cgroup);

// For a child whose Birth reports a failure.
CommandResult explain_failure(const Birth& birth);

}  // namespace sandglass
