#include "common/base/files.hpp"
#include "supervisor/keeper/purposes.hpp"
#include "supervisor/keeper/sandbox.hpp"
#include "supervisor/keeper/warm_up.hpp"

namespace sandglass {
namespace {

class CleanBoot {
 public:
  explicit CleanBoot(Premises& premises)
      : premises_(premises),
        guest_(
            premises, premises.open_record(keeper_file::console), redactor_,
            {.on_contact = [this] { on_contact(); },
             .on_heartbeat = [](const Usage& /*usage*/) {},
             .accept = [this](std::string_view request) { return egress_.accept(request); },
             .on_loss =
                 [this](const Ending& ending) { end({SandboxEnd::boot_failed, Fault::platform, ending.message}); }}) {}

  Ending run() {
    premises_.loop.run();
    guest_.destroy();
    return *ending_;
  }

 private:
  void on_contact() {
    if (premises_.orders.purpose == Purpose::probe) {
      succeed();
      return;
    }
    warm_up_.emplace(guest_, WarmUp::for_template(), [this] { save(); });
  }

  void save() {
    if (!ending_) guest_.save(premises_.files.at(slot::state), [this] { succeed(); });
  }

  void succeed() { end({SandboxEnd::succeeded, Fault::none, "the image booted"}); }

  void end(const Ending& ending) {
    if (!ending_) ending_ = ending;
    premises_.loop.stop();
  }

  Premises& premises_;
  Redactor redactor_{std::vector<std::string>()};
  std::optional<Ending> ending_;
  Egress egress_{premises_.loop, premises_.orders.config.network, {Reach::none}, premises_.directory, redactor_};
  Guest guest_;
  std::optional<WarmUp> warm_up_;
};

}  // namespace

void boot_clean(Premises& premises) {
  KeeperStatus status;
  status.progress.end(CleanBoot(premises).run(), wall_now());
  replace_file(keeper_file::status, encode(status, Encoding::json), 0600, premises.directory);
}

}  // namespace sandglass
