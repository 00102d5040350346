// A way round the port for large data on its way to the guest.
//
// A virtio port takes input 4 KB at a time, each with an interrupt. So the keeper writes large data to a ring in a
// memory file, which the guest sees as a read-only disk, and sends only a `mailed` frame in the place of the `data`.
// The agent reads it with one request, straight into its own memory, and now and then says how far it has `collected`.
#pragma once

#include <cstdlib>
#include <memory>
#include <optional>

#include "common/base/fd.hpp"

namespace sandglass {

constexpr std::size_t mailbox_size = 4UL << 20U;
constexpr const char* mailbox_serial = "mailbox";
constexpr const char* root_disk_serial = "root";

class Mailbox {
 public:
  // The memory file for the keeper, or the disk, opened with O_DIRECT, for the agent.
  explicit Mailbox(Fd ring) : ring_(std::move(ring)) {}

  // Gives the payload of the `mailed` frame, or nothing if these bytes are better sent through the port.
  std::optional<std::string> post(std::string_view bytes);
  void on_collected(std::string_view payload);

  // The bytes are valid until the next call.
  std::string_view collect(std::string_view payload);
  // The payload of a `collected` frame, if one is due.
  std::optional<std::string> receipt();

  void restart() { position_ = confirmed_ = 0; }

 private:
  Fd ring_;
  std::unique_ptr<char, void (*)(void*)> buffer_{nullptr, std::free};
  // Both count bytes of the ring since the epoch began, and never wrap.
  std::uint64_t position_ = 0;
  std::uint64_t confirmed_ = 0;
};

}  // namespace sandglass
