#include "supervisor/keeper/chore.hpp"

namespace sandglass {

Chore::Chore(Guest& guest, const ToolRequest& request, const std::string& user, Fd input, OnDone on_done)
    : input_(std::move(input)), feeding_(guest.loop(), [this] { feed(); }) {
  process_ = GuestProcess::start(
      guest, tool_command(request, user),
      {.on_result =
           [this, on_done = std::move(on_done)](const CommandResult& result) {
             input_.reset();
             on_done(result.succeeded() ? std::nullopt : std::optional(tool_error(result, errors_)));
           },
       .on_output = [this](const Frame& frame) { errors_ += frame.payload; },  // Bounded by the stream's window.
       .on_input_sent = [this] { feeding_.schedule(); }});
  feeding_.schedule();
}

void Chore::feed() {
  if (!input_ || process_->input_is_queued()) return;
  if (read_into(input_.get(), [this](std::string_view piece) { process_->write(piece); }, max_data_payload) > 0) return;
  input_.reset();
  process_->finish_input();
}

}  // namespace sandglass
