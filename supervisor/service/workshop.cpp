#include "supervisor/service/workshop.hpp"

#include <fmt/core.h>

#include "common/base/text.hpp"
#include "supervisor/host/journal.hpp"

namespace sandglass {
namespace {

constexpr ByteSize longest_text = 8_MiB;

// It is attached, so that it does not outlive a supervisor that is killed.
CreateRequest request_for(const Image& image, ByteSize disk, const Config& config) {
  CreateRequest request;
  request.attached = true;
  auto& spec = request.spec;
  spec.project = "images";
  spec.image = image.digest;
  spec.arch = image.architecture;
  spec.network = {Reach::none};
  if (disk > config.classes.at(config.default_class).size.disk) {
    spec.size = {.custom = {.disk = {((disk.bytes >> 35U) + 1) << 35U}}};
  }
  return request;
}

}  // namespace

Workshop::Workshop(const ImageWork& work, const Image& image, ByteSize disk)
    : work_(work),
      sandbox_(work.sandboxes.create({}, request_for(image, disk, *work.home.fresh_config({})))),
      hold_(sandbox_) {
  try {
    work.progress(fmt::format("booting {} as the sandbox {}", image.name, sandbox_->record().id));
    sandbox_->running_directory(work.caller);
  } catch (...) {
    dismiss();
    throw;
  }
}

Workshop::~Workshop() { dismiss(); }

void Workshop::dismiss() {
  or_journal(sandbox_->record().id, [&] {
    work_.sandboxes.remove({sandbox_});
    sandbox_->wait_for(SandboxState::ended, {});
  });
}

Workshop::Outcome Workshop::run(const std::string& script, const std::string& user, std::optional<Duration> timeout) {
  const CommandSpec command{.script = script, .user = user, .timeout = timeout, .merge = true};
  SandboxCall call(sandbox_, {.operation = Operation::start, .name = "exec-" + random_id(10), .command = command},
                   work_.caller);
  auto [record, output, errors] = call.collect(longest_text.bytes);
  const bool succeeded = record.result && record.result->succeeded();
  return {std::move(output), succeeded ? std::nullopt : std::optional(describe(record))};
}

void Workshop::use(const ToolRequest& tool, const std::string& user, const ByteSink& output, const ByteSource& input) {
  ToolCall(sandbox_, tool, user, work_.caller, input).read(output);
}

std::string Workshop::read(const std::string& path, const std::string& user) {
  std::string text;
  use({Tool::read, path}, user, [&](std::string_view piece) {
    if (ByteSize{text.append(piece).size()} > longest_text)
      throw Error(Code::payload_too_large, path + " is too large");
  });
  return text;
}

}  // namespace sandglass
