#include "agent/exec/start_scripts.hpp"

#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/boot/init.hpp"
#include "common/base/files.hpp"

namespace sandglass {
namespace {

void run_script(Executor& executor, const std::string& path) {
  const auto birth = std::make_unique<Birth>();
  birth->argv = birth->candidates = {path};
  birth->account = executor.accounts.find("root");
  birth->directory = birth->account.home;
  birth->descriptors = {executor.null.get(), STDERR_FILENO, STDERR_FILENO, -1};
  const StringMap own{{"WORK_CGROUP", executor.cgroups.parent()}, {"FOR_TEMPLATE", boots_for("template") ? "1" : ""}};
  birth->environment = as_entries(executor.environment.for_command(birth->account, {.env = own}));

  auto cgroup = executor.cgroups.take();
  pid_t pid = 0;
  int status = 0;
  executor.confinement.unconfined([&] { pid = spawn(*birth, cgroup->directory()); });
  check(::waitpid(pid, &status, __WALL), "wait for", path);
  executor.cgroups.give_back(std::move(cgroup));
  if (birth->failure != 0) throw_errno("run", path, birth->failure);
  if (status != 0) throw Error(Code::unavailable, path + " failed");
}

}  // namespace

void run_start_scripts(Executor& executor) {
  const auto path = fmt::format("{}/start.d", image_directory);
  const Fd folder = open_if_present(path, O_RDONLY | O_DIRECTORY);
  if (!folder || boots_for("probe")) return;
  for (const auto& name : list_directory(folder.get())) run_script(executor, fmt::format("{}/{}", path, name));
}

}  // namespace sandglass
