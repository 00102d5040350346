#include "supervisor/keeper/chore.hpp"

namespace sandglass {

Chore::Chore(Guest& guest, CommandSpec command, Fd input, ByteSink output, OnResult on_result)
    : input_(std::move(input)), output_(std::move(output)), feeding_(guest.loop(), [this] { feed(); }) {
  process_ = GuestProcess::start(guest, std::move(command),
                                 {.on_result =
                                      [this, on_result = std::move(on_result)](const CommandResult& result) {
                                        input_.reset();
                                        on_result(result, errors_);
                                      },
                                  .on_output = [this](const Frame& frame) { take(frame); },
                                  .on_input_sent = [this] { feeding_.schedule(); }});
  feeding_.schedule();
}

Chore::Chore(Guest& guest, const ToolRequest& request, const std::string& user, Fd input, const OnToolDone& on_done)
    : Chore(guest, tool_command(request, user), std::move(input), nullptr,
            [on_done](const CommandResult& result, const std::string& errors) {
              on_done(result.succeeded() ? std::nullopt : std::optional(tool_error(result, errors)));
            }) {}

void Chore::take(const Frame& frame) {
  constexpr std::size_t longest_errors = 65536;
  if (frame.type == FrameType::error_data) errors_ += frame.payload;
  if (frame.type == FrameType::data && output_) output_(frame.payload);
  if (errors_.size() > longest_errors) errors_.erase(0, errors_.size() - longest_errors);
  process_->consumed(frame.payload.size());
}

void Chore::feed() {
  if (!input_ || process_->input_is_queued()) return;
  if (read_into(input_.get(), [this](std::string_view piece) { process_->write(piece); }, max_data_payload) > 0) return;
  input_.reset();
  process_->finish_input();
}

}  // namespace sandglass
