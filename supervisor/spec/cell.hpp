// A code cell and its result.
#pragma once

#include "common/wire/schema.hpp"

namespace sandglass {

enum class Language : std::uint8_t { python, r };
inline std::span<const std::string_view> names_of(Language /*tag*/) {
  static constexpr auto names = std::to_array<std::string_view>({"python", "r"});
  return names;
}

struct CellRequest {
  std::string code;
  Language language = Language::python;
  std::optional<Duration> timeout;

  void fields(auto& field) {
    field.required("code", code);
    field("language", language);
    field("timeout", timeout);
  }
};

struct CellError {
  std::string name;
  std::string message;
  std::string traceback;

  void fields(auto& field) {
    field("name", name);
    field("message", message);
    field("traceback", traceback);
  }
};

struct CellResult {
  std::string out;
  std::string err;
  std::vector<std::string> values;  // What it displayed, as text.
  std::vector<std::string> plots;   // The paths of PNG files in the guest.
  std::optional<CellError> error;
  bool timed_out = false;
  bool restarted = false;  // The interpreter has gone, and its variables with it.
  bool truncated = false;

  void fields(auto& field) {
    field("stdout", out);
    field("stderr", err);
    field("values", values);
    field("plots", plots);
    field("error", error);
    field("timed_out", timed_out);
    field("restarted", restarted);
    field("truncated", truncated);
  }
};

}  // namespace sandglass
