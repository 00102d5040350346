#include "supervisor/service/saving_probe.hpp"

#include "common/base/files.hpp"
#include "common/wire/tools.hpp"
#include "supervisor/host/journal.hpp"
#include "supervisor/service/keeper_channel.hpp"
#include "supervisor/service/keeper_process.hpp"
#include "supervisor/service/machines.hpp"
#include "supervisor/service/saved_vms.hpp"

namespace sandglass {
namespace {

Process start_and_await(const Orders& orders) {
  make_directories(orders.directory + "/" + base_folder);
  auto keeper = start_keeper(orders, Lifetime::bound).process;
  KeeperChannel watch(orders.directory, {Operation::watch});
  for (;;) {
    const auto frame = watch.receive();
    const auto progress =
        frame.type == FrameType::status ? decode<KeeperStatus>(frame.payload).progress : Progression{};
    if (progress.state == SandboxState::running) return keeper;
    if (progress.message) throw Error(Code::unavailable, *progress.message);
  }
}

void pause_and_resume(const Home& home, Orders orders) {
  const auto first = orders.directory += "/first";
  auto keeper = start_and_await(orders);
  KeeperChannel(first, {.operation = Operation::save, .save = {{"probe", SavedMemory::changed, false, true}}})
      .receive();
  keeper.wait();
  orders.directory += "/second";
  start_from(first + "/" + keeper_file::paused, home.images_path, true, orders);
  const auto second = start_and_await(orders);
  const auto reading = tool_command({Tool::stat, workspace_path}, "root");
  KeeperChannel command(orders.directory, {.operation = Operation::start, .command = reading});
  auto frame = command.receive();
  while (frame.type != FrameType::result) frame = command.receive();
  if (!decode<CommandRecord>(frame.payload).result.value().succeeded())
    throw Error(Code::unavailable, "the restored guest ran no command");
}

}  // namespace

SavedMemory way_to_save_memory(Home& home, const SandboxRecord& sandbox) {
  const auto config = home.settings.current();
  const auto image = home.images.find(sandbox.image_digest);
  if (config->snapshots.full_migration || !config->templates || !image) return SavedMemory::whole;
  const auto plan =
      Machines(home.images_path, *config, [](std::string_view /*line*/) {}).plan(*image, sandbox.size, home.path);
  const auto proof = plan.template_directory + "/saves-changed-memory";
  if (file_exists(proof)) return SavedMemory::changed;
  make_directories(home.snapshots_directory());
  const TemporaryDirectory scratch(home.snapshots_directory() + "/probe-");
  const bool works = or_journal("saving only changed memory", [&] {
    pause_and_resume(home, {.id = "probe",
                            .directory = scratch.path(),
                            .boot = plan,
                            .config = {.vm_user = config->vm_user},
                            .progress = {.time_limit = 1min}});
  });
  if (works) write_file(proof, "");
  return works ? SavedMemory::changed : SavedMemory::whole;
}

}  // namespace sandglass
