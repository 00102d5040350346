#include "agent/exec/output.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <utility>

namespace sandglass {
namespace {

constexpr std::size_t default_pipe_size = 64UL << 10U;
constexpr auto echo_pause = 15ms;

}  // namespace

Output::Output(Loop& loop, Stream& stream, Source source, const std::shared_ptr<const SecretSet>* secrets,
               Callback on_change)
    : stream_(stream),
      source_(std::move(source)),
      secrets_(secrets),
      on_change_(std::move(on_change)),
      watch_(loop, source_.fd.get()),
      echo_(loop) {
  set_nonblocking(source_.fd.get());
  if (secrets_ != nullptr) masker_.emplace(secrets_in_use_ = *secrets_);
  wait();
}

void Output::wait() {
  watch_.when_readable([this] {
    pump();
    on_change_();
  });
}

void Output::pump() {
  static std::array<char, max_data_payload> buffer;
  const auto room = closed_ ? 0 : stream_.room();
  if (room == 0) return;
  const auto count = ::read(source_.fd.get(), buffer.data(), room);
  if (count > 0) {
    const auto size = static_cast<std::size_t>(count);
    if (size >= default_pipe_size / 2 && !std::exchange(enlarged_, true))
      ::fcntl(source_.fd.get(), F_SETPIPE_SZ, 1 << 19);
    if (before_mark_) *before_mark_ -= std::min(*before_mark_, size);
    pass_on({buffer.data(), size});
  } else if (count < 0 && errno == EAGAIN) {
    if (before_mark_) before_mark_ = 0;
  } else {
    closed_ = true;  // A terminal reports its end as EIO.
    release_held();
    return;
  }
  if (before_mark_ > 0) {
    pump();  // A background process may keep the pipe open, and so no event may come to say that it is empty.
  } else {
    wait();
  }
}

void Output::pass_on(std::string_view bytes) {
  if (!masker_) {
    stream_.send_data(source_.type, bytes);
    return;
  }
  if (secrets_in_use_ != *secrets_) masker_->masker().use(secrets_in_use_ = *secrets_);
  stream_.send_data(source_.type, masker_->feed(bytes));
  if (source_.terminal) {
    echo_.start(echo_pause, [this] { stream_.send_data(source_.type, masker_->masker().release_for_echo()); });
  }
}

void Output::mark_end() {
  if (closed_) return;
  const int capacity = source_.terminal ? 0 : ::fcntl(source_.fd.get(), F_GETPIPE_SZ);
  before_mark_ = std::max<std::size_t>(std::max(capacity, 0), 2 * default_pipe_size);
  pump();
}

void Output::release_held() {
  if (masker_) stream_.send_data(source_.type, masker_->masker().finish());
}

}  // namespace sandglass
