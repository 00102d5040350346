// The two wrappings in which the SDK sends files, undone as the bytes come.
#pragma once

#include "supervisor/service/commands.hpp"

namespace sandglass::e2b {

ByteSource gunzipped(ByteSource compressed);

struct PartHandlers {
  std::function<void(const std::string& file_name)> on_begin;
  ByteSink on_content;
  std::function<void()> on_end;  // Not for a part that is cut short.
};
// Reads multipart/form-data, whose boundary is in `content_type`.
void read_parts(const ByteSource& body, std::string_view content_type, const PartHandlers& handlers);

}  // namespace sandglass::e2b
