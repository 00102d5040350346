#include "common/wire/link.hpp"

#include <algorithm>
#include <utility>

namespace sandglass {
namespace {

// Streams stop sending while this much is unwritten, which bounds the wait of a heartbeat or a small reply.
constexpr std::size_t congested_backlog = 256UL << 10U;
// Only a peer that provokes replies and never reads them gets this far.
constexpr std::size_t max_backlog = 128UL << 20U;

}  // namespace

std::optional<std::uint32_t> Stream::saved_number() const {
  return link_ != nullptr && number_ <= link_->last_before_hold_ ? std::optional(number_) : std::nullopt;
}

std::size_t Stream::room() {
  if (link_ == nullptr || credit_ <= 0) return 0;
  if (!link_->is_congested()) return std::min<std::size_t>(credit_, max_data_payload);
  if (!std::exchange(waiting_, true)) link_->waiting_.push_back(number_);
  return 0;
}

void Stream::send_data(FrameType type, std::string_view bytes) {
  credit_ -= static_cast<std::int64_t>(bytes.size());
  for (std::size_t sent = 0; link_ != nullptr && sent < bytes.size(); sent += max_data_payload) {
    link_->send_data({type, number_, bytes.substr(sent, max_data_payload)});
  }
}

void Stream::send(FrameType type, std::string_view payload) {
  if (link_ != nullptr) link_->connection_.send({type, number_, payload});
}

void Stream::consumed(std::size_t count) {
  unreported_ += static_cast<std::int64_t>(count);
  if (unreported_ < window_.size / 4) return;
  send(FrameType::credit, bytes_of(static_cast<std::uint32_t>(unreported_)));
  peer_credit_ += std::exchange(unreported_, 0);
}

void Stream::widen() {
  const auto extra = window_.size;
  if (link_ == nullptr || 2 * extra > command_window.size || extra > link_->spare_window_) return;
  link_->spare_window_ -= extra;
  widened_by_ += extra;
  window_.size += extra;
  consumed(static_cast<std::size_t>(extra));
}

void Stream::close() {
  send(FrameType::close);
  if (link_ != nullptr) link_->forget(*this);
}

Link::Link(Loop& loop, Fd port, Side side, Handlers handlers)
    : loop_(loop),
      side_(side),
      handlers_(std::move(handlers)),
      connection_(loop, std::move(port), side == Side::keeper ? max_data_payload : max_payload,
                  {.on_frame = [this](const Frame& frame) { route(frame); },
                   .on_drained = [this] { wake_waiting_streams(); },
                   .on_end = handlers_.on_end}) {}

Link::~Link() {
  for (const auto& [number, stream] : streams_) stream->link_ = nullptr;
}

void Link::open(const std::shared_ptr<Stream>& stream, std::string_view request) {
  const std::uint32_t number = last_ours_ == 0 && side_ == Side::keeper ? 1 : last_ours_ + 2;
  connection_.send({FrameType::open, number, request});
  adopt(stream, last_ours_ = number);
}

void Link::hold() {
  connection_.hold();
  last_before_hold_ = last_ours_;
}

void Link::restart(std::span<const std::uint32_t> kept) {
  waiting_.clear();
  if (mailbox_) mailbox_->restart();
  last_ours_ = last_theirs_ = 0;
  for (const auto number : stream_numbers()) {
    const auto found = streams_.find(number);
    if (found == streams_.end()) continue;
    auto& stream = *found->second;
    if (std::ranges::count(kept, number) == 0) {
      forget(stream);
      stream.on_close();
      continue;
    }
    // Input that is still queued came from the old peer, so passing it on earns the new one no credit.
    stream.unreported_ += std::exchange(stream.peer_credit_, stream.window_.size) - stream.window_.size;
    stream.credit_ = stream.window_.size;
    stream.waiting_ = true;
    waiting_.push_back(last_theirs_ = number);
  }
}

void Link::take_over(const std::shared_ptr<Stream>& stream, std::uint32_t number) {
  adopt(stream, number);
  last_ours_ = std::max(last_ours_, number);
}

std::vector<std::uint32_t> Link::stream_numbers() const {
  std::vector<std::uint32_t> numbers;
  numbers.reserve(streams_.size());
  for (const auto& [number, stream] : streams_) numbers.push_back(number);
  return numbers;
}

void Link::abandon() {
  connection_.abandon();
  restart();
}

void Link::adopt(const std::shared_ptr<Stream>& stream, std::uint32_t number) {
  stream->link_ = this;
  stream->number_ = number;
  streams_.emplace(number, stream);
}

void Link::forget(Stream& stream) {
  stream.link_ = nullptr;
  spare_window_ += stream.widened_by_;
  loop_.release_later(std::move(streams_.extract(stream.number_).mapped()));
}

void Link::send_data(const Frame& frame) {
  const auto notice = mailbox_ && side_ == Side::keeper ? mailbox_->post(frame.payload) : std::nullopt;
  connection_.send(notice ? Frame{FrameType::mailed, frame.stream, *notice} : frame);
}

void Link::route(const Frame& frame) {
  if (mailbox_ && side_ == Side::keeper && frame.type == FrameType::collected) {
    mailbox_->on_collected(frame.payload);
    return;
  }
  if (mailbox_ && side_ == Side::agent && frame.type == FrameType::mailed) {
    route({FrameType::data, frame.stream, mailbox_->collect(frame.payload)});
    if (const auto receipt = mailbox_->receipt()) send(FrameType::collected, *receipt);
    return;
  }
  if (connection_.backlog() > max_backlog) violation("the peer sends but does not read");
  if (frame.stream == 0) {
    handlers_.on_frame(frame);
    return;
  }
  const bool ours = (frame.stream % 2 == 1) == (side_ == Side::keeper);
  if (frame.type == FrameType::open) {
    if (ours || frame.stream <= last_theirs_) violation("a stream was opened out of order");
    adopt(handlers_.accept(frame.payload), last_theirs_ = frame.stream);
  }
  if (frame.stream > (ours ? last_ours_ : last_theirs_)) violation("a frame for a stream that was never opened");
  // Frames for a stream that we have closed may still be on their way.
  if (const auto stream = streams_.find(frame.stream); stream != streams_.end()) deliver(*stream->second, frame);
}

void Link::deliver(Stream& stream, const Frame& frame) {
  if (frame.type == FrameType::close) {
    forget(stream);
    stream.on_close();
  } else if (frame.type == FrameType::credit) {
    stream.credit_ += exactly<std::uint32_t>(frame.payload);
    if (stream.credit_ > command_window.size) violation("credit for data that was never sent");
    stream.on_room();
  } else {
    if (frame.carries_data()) {
      stream.peer_credit_ -= static_cast<std::int64_t>(frame.payload.size());
      if (frame.payload.empty()) violation("an empty data frame");
      if (stream.peer_credit_ < -stream.window_.overdraft) violation("more data than the stream's window allows");
    }
    stream.on_frame(frame);
  }
}

bool Link::is_congested() const { return connection_.is_held() || connection_.backlog() >= congested_backlog; }

void Link::wake_waiting_streams() {
  while (!waiting_.empty() && !is_congested()) {
    const auto stream = streams_.find(waiting_.front());
    waiting_.pop_front();
    if (stream == streams_.end()) continue;
    stream->second->waiting_ = false;
    stream->second->on_room();
  }
}

}  // namespace sandglass
