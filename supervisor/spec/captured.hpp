// A command with its output, for a caller who wants one JSON document. It can only be written.
#pragma once

#include "common/base/text.hpp"
#include "common/wire/frame.hpp"
#include "supervisor/spec/records.hpp"

namespace sandglass {

std::string to_base64(std::string_view bytes);

struct CapturedCommand {
  CommandRecord record;
  std::string out;
  std::string err;
  bool truncated = false;

  // Past 16 MB it only sets `truncated`.
  void add(const Frame& frame);

  void fields(auto& field) {
    record.fields(field);
    is_utf8(out) ? field("stdout", out) : field("stdout_base64", to_base64(out));
    is_utf8(err) ? field("stderr", err) : field("stderr_base64", to_base64(err));
    field("truncated", truncated);
  }
};

}  // namespace sandglass
