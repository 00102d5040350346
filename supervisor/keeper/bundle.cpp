#include "supervisor/keeper/bundle.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "common/base/files.hpp"

namespace sandglass {
namespace {

Fd make_bundle_directory(int parent) {
  ::mkdirat(parent, keeper_file::bundle, 0700);
  return open_file(keeper_file::bundle, O_RDONLY | O_DIRECTORY, 0, parent);
}

BundleSummary summarise(const BundleManifest& manifest) {
  BundleSummary summary{.files = static_cast<std::uint32_t>(manifest.files.size()),
                        .unmatched_patterns = manifest.unmatched_patterns};
  for (const auto& file : manifest.files) {
    summary.size.bytes += file.size.bytes;
    summary.masked += file.masked;
  }
  for (const auto& file : manifest.omitted) {
    ++summary.omitted[std::string(name_of(file.reason))];
    summary.partial = summary.partial || file.reason != Omission::special_file;
  }
  if (manifest.unlisted_omissions > 0) {
    summary.omitted["unlisted"] = manifest.unlisted_omissions;
    summary.partial = true;
  }
  return summary;
}

}  // namespace

Bundle::Bundle(Guest& guest, BundleRequest request, int directory, const Redactor& redactor)
    : guest_(guest), redactor_(redactor), directory_(make_bundle_directory(directory)), request_(std::move(request)) {
  for (auto& pattern : request_.patterns) pattern = relative_pattern(pattern);
  // A sandbox that was paused has handed one in already.
  if (const auto text = read_file_if_present(stored_manifest, directory_.get()))
    adopt(decode<BundleManifest>(*text, Encoding::json));
}

void Bundle::collect(const std::vector<std::string>& secrets, bool last, Callback on_done) {
  if (process_) process_->abandon();
  remove_unused_content();
  if (last || secrets != request_.secrets) known_.clear();
  request_.secrets = secrets;
  request_.known.clear();
  for (const auto& [path, known] : known_) {
    if (path.size() <= 256 && request_.known.size() < 10'000)
      request_.known[path] = known.stamp;  // It must fit a frame.
  }
  hand_in_.emplace(HandIn::Setting{directory_.get(), request_, redactor_, known_});
  process_ = GuestProcess::start(
      guest_, tool_command({.tool = Tool::bundle, .path = workspace_path, .bundle = request_}, "root"),
      {.on_result =
           [this, last, on_done = std::move(on_done)](const CommandResult& result) {
             on_result(result, last);
             on_done();
           },
       .on_output =
           [this](const Frame& frame) {
             if (frame.type == FrameType::data) hand_in_->receive(frame.payload);
             process_->consumed(frame.payload.size());
           }});
}

void Bundle::on_result(const CommandResult& result, bool last) {
  process_->abandon();
  if (result.succeeded() && hand_in_->complete()) {
    commit();
  } else {
    summary_.fall_short(redactor_("the tool " + describe(result)));
  }
  is_final_ = last;
}

void Bundle::commit() {
  const auto& manifest = hand_in_->manifest();
  replace_file(stored_manifest, encode(manifest, Encoding::json), 0600, directory_.get());
  known_ = hand_in_->known();
  adopt(manifest);
}

void Bundle::adopt(const BundleManifest& manifest) {
  summary_ = summarise(manifest);
  in_use_ = {stored_manifest};
  for (const auto& file : manifest.files) in_use_.insert(file.sha256.value_or(""));
}

void Bundle::close(const std::string& why) {
  if (process_) process_->abandon();
  if (!is_final_) summary_.fall_short(why);
  remove_unused_content();
}

void Bundle::remove_unused_content() {
  for (const auto& name : list_directory(directory_.get())) {
    if (!in_use_.contains(name)) ::unlinkat(directory_.get(), name.c_str(), 0);
  }
}

}  // namespace sandglass
