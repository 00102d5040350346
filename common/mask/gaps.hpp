// Runs of escaped noise in one text, such as \n\n\n. A needle may begin with the last letter of each escape, and
// reading the rest of the run for every one of them would take quadratic time.
#pragma once

#include <string_view>
#include <vector>

#include "common/mask/escapes.hpp"

namespace sandglass::mask {

// It remembers only the latest run under each pair of layers, since a search moves forward.
class Gaps {
 public:
  // All that decides how a partial match goes on after a run.
  struct Progress {
    const void* node;
    std::uint32_t depth;
    unsigned forked;

    bool operator==(const Progress&) const = default;
  };

  // `rest` starts after an escape of noise, and reaches to the end of the text. Returns how much more noise follows.
  std::size_t measure(std::string_view rest, Layers layers, Stream stream);
  // Notes that a match from `start` crosses the run that was last measured. Returns false if one from no later has
  // crossed it with the same progress, and so covers this one.
  bool cross(const char* start, Progress progress);

 private:
  struct Crossing {
    const char* start;
    Progress progress;
  };
  struct Run {
    Layers layers;
    const char* begin = nullptr;
    const char* end = nullptr;
    std::vector<Crossing> crossings;
  };

  std::vector<Run> runs_;
  Run* measured_ = nullptr;
};

// The length of the escape of noise that starts `text`, or 0.
std::size_t escaped_noise_length(std::string_view text, Layers layers, Stream stream);

}  // namespace sandglass::mask
