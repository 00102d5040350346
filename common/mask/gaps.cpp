#include "common/mask/gaps.hpp"

#include <algorithm>

#include "common/mask/visible_text.hpp"

namespace sandglass::mask {

std::size_t escaped_noise_length(std::string_view text, Layers layers, Stream stream) {
  if (text.empty() || !escape_sign_set.has(text[0])) return 0;
  const Unit unit = read_unit(text, layers, stream);
  return is_noise(unit.code) ? unit.length : 0;
}

std::size_t Gaps::measure(std::string_view rest, Layers layers, Stream stream) {
  const auto known = std::ranges::find(runs_, layers, &Run::layers);
  Run& run = known != runs_.end() ? *known : runs_.emplace_back(Run{layers});
  measured_ = &run;
  const char* const from = rest.data();
  if (run.begin == nullptr || from < run.begin || from > run.end) {
    while (const std::size_t length = escaped_noise_length(rest, layers, stream)) rest.remove_prefix(length);
    run.begin = from;
    run.end = rest.data();
    run.crossings.clear();
  }
  return run.end - from;
}

bool Gaps::cross(const char* start, Progress progress) {
  auto& crossings = measured_->crossings;
  const auto known = std::ranges::find(crossings, progress, &Crossing::progress);
  if (known == crossings.end()) {
    crossings.push_back({start, progress});
    return true;
  }
  if (known->start <= start) return false;
  known->start = start;
  return true;
}

}  // namespace sandglass::mask
