#include "common/wire/mailbox.hpp"

#include <unistd.h>

#include "common/base/error.hpp"
#include "common/wire/frame.hpp"

namespace sandglass {
namespace {

constexpr std::size_t page = 4096;
constexpr std::size_t worth_mailing = 4 * page;

struct Notice {
  std::uint64_t position;
  std::uint64_t size;
};

std::size_t in_whole_pages(std::size_t size) { return (size + page - 1) / page * page; }

off_t offset_of(std::uint64_t position) { return static_cast<off_t>(position % mailbox_size); }

}  // namespace

std::optional<std::string> Mailbox::post(std::string_view bytes) {
  const auto size = in_whole_pages(bytes.size());
  const auto before_end = mailbox_size - position_ % mailbox_size;
  const Notice notice{position_ + (size > before_end ? before_end : 0), bytes.size()};
  if (bytes.size() < worth_mailing || notice.position + size - confirmed_ > mailbox_size) return std::nullopt;
  if (::pwrite(ring_.get(), bytes.data(), bytes.size(), offset_of(notice.position)) != std::ssize(bytes))
    return std::nullopt;
  position_ = notice.position + size;
  return bytes_of(notice);
}

void Mailbox::on_collected(std::string_view payload) {
  const auto position = exactly<std::uint64_t>(payload);
  if (position <= confirmed_ || position > position_) violation("a receipt for data that was never mailed");
  confirmed_ = position;
}

std::string_view Mailbox::collect(std::string_view payload) {
  const auto notice = exactly<Notice>(payload);
  if (notice.size > max_data_payload) violation("too much data was mailed at once");
  if (!buffer_) buffer_.reset(static_cast<char*>(std::aligned_alloc(page, max_data_payload)));
  const auto size = in_whole_pages(notice.size);
  if (::pread(ring_.get(), buffer_.get(), size, offset_of(notice.position)) != static_cast<ssize_t>(size))
    throw_errno("read the mailbox");
  position_ = notice.position + size;
  return {buffer_.get(), notice.size};
}

std::optional<std::string> Mailbox::receipt() {
  if (position_ - confirmed_ < mailbox_size / 8) return std::nullopt;
  return bytes_of(confirmed_ = position_);
}

}  // namespace sandglass
