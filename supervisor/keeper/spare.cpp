#include <sys/socket.h>

#include "supervisor/keeper/purposes.hpp"
#include "supervisor/keeper/warm_up.hpp"

namespace sandglass {
namespace {

// The supervisor lets a spare go when it has been idle for long enough. The deadline is for when it cannot.
constexpr auto dismissal_grace = 10s;

class Spare {
 public:
  Spare(const Premises& premises, int supervisor)
      : loop_(premises.loop),
        supervisor_(duplicate(supervisor)),
        guest_(premises, open_file("/dev/null", O_WRONLY), redactor_,
               {.on_contact = [this] { on_contact(); },
                .on_heartbeat = [](const Usage& /*usage*/) {},
                .accept = [](std::string_view /*request*/) { return std::make_shared<Refusal>(); },
                .on_loss = [this](const Ending& /*ending*/) { loop_.stop(); }}) {
    premises.deadline.move_to(premises.orders.config.pool.idle + dismissal_grace);
    watch_.when_readable([this] { on_call(); });
  }

  bool run() {
    loop_.run();
    return called_ && quiet_;
  }

 private:
  // For the image's own daemons, which have no network yet.
  class Refusal : public Stream {
    void on_frame(const Frame& /*frame*/) override { close(); }
    void on_room() override {}
    void on_close() override {}
  };

  void on_contact() {
    if (called_) return settle();
    warm_up_.emplace(guest_, WarmUp::for_spare(), [this] { settle(); });
  }

  void on_call() {
    char first = 0;
    called_ = ::recv(supervisor_.get(), &first, 1, MSG_PEEK) > 0;
    if (!called_ || quiet_) return loop_.stop();
    if (!warm_up_) return;
    warm_up_.reset();
    settle();
  }

  void settle() {
    if (std::exchange(settling_, true)) return;
    guest_.quiesce({.disk = DiskCare::none}, [this] {
      quiet_ = true;
      ::send(supervisor_.get(), "!", 1, MSG_NOSIGNAL);
      if (called_) loop_.stop();
    });
  }

  Loop& loop_;
  Fd supervisor_;
  Watch watch_{loop_, supervisor_.get()};
  Redactor redactor_{std::vector<std::string>()};
  Guest guest_;
  std::optional<WarmUp> warm_up_;
  bool called_ = false;
  bool settling_ = false;
  bool quiet_ = false;
};

}  // namespace

bool stand_by(const Premises& premises, int supervisor) { return Spare(premises, supervisor).run(); }

}  // namespace sandglass
