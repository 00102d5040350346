// From a built image to the one that its name points at, and back.
#pragma once

#include "supervisor/image/layout.hpp"

namespace sandglass {

struct CheckOutcome {
  std::string check;
  std::optional<std::string> problem;

  void fields(auto& field) {
    field("check", check);
    field("problem", problem);
  }
};

struct TestReport {
  int format = 1;
  std::string digest;
  bool passed = false;
  Timestamp tested_at;
  std::vector<CheckOutcome> checks;

  void fields(auto& field) {
    field.required("format", format);
    field("digest", digest);
    field("passed", passed);
    field("tested_at", tested_at);
    field("checks", checks);
  }
};

enum class Standing : std::uint8_t {
  current,    // Its name points at it.
  previous,   // A rollback can return to it.
  candidate,  // The newest of its name, and not the current one.
  old,
};
inline std::span<const std::string_view> names_of(Standing /*tag*/) {
  static constexpr auto names = std::to_array<std::string_view>({"current", "previous", "candidate", "old"});
  return names;
}

struct ImageStatus {
  Image image;
  Standing standing = Standing::old;
  std::optional<bool> passed_test;

  void fields(auto& field) {
    image.fields(field);
    field("standing", standing);
    field("passed_test", passed_test);
  }
};

// Newest first.
std::vector<ImageStatus> image_statuses(const ImageStore& store);
void record_test(const ImageStore& store, const TestReport& report);
// Points the image's name at it. Throws unless it passed its latest test.
void promote(const ImageStore& store, const Image& image);
// Points the name of `current` at the image that it replaced, and gives that.
Image roll_back(const ImageStore& store, const Image& current);

}  // namespace sandglass
