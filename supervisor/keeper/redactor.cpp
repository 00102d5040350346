#include "supervisor/keeper/redactor.hpp"

#include <fmt/core.h>

namespace sandglass {
namespace {

constexpr std::size_t longest_text = 2048;
constexpr std::size_t max_values = 10'000;

}  // namespace

void Redactor::add(const std::vector<std::string>& values) {
  const auto before = values_.size();
  if (before + values.size() > max_values) {
    throw Error(Code::resources_exceed_limit, fmt::format("a sandbox can hide at most {} values", max_values));
  }
  values_.insert(values.begin(), values.end());
  if (!secrets_ || values_.size() > before) secrets_ = compile_secrets(std::vector(values_.begin(), values_.end()));
}

std::string Redactor::operator()(std::string_view text) const {
  const auto shown = masked(secrets_, Shapes::mask, text);
  return shown.size() > longest_text ? shown.substr(0, longest_text) + "..." : shown;
}

CommandResult Redactor::operator()(CommandResult result) const {
  if (result.error) {
    const auto error = result.error->to_error();
    result.error =
        Failure::of(Error(error.code(), (*this)(error.what()), (*this)(error.subject()), error.error_number()));
  }
  return result;
}

CommandRecord Redactor::describe(const std::string& name, const CommandSpec& command) const {
  return {(*this)(name), (*this)(command_line(command.script, command.argv)), (*this)(command.user)};
}

std::string_view LogMasker::feed(std::string_view bytes) {
  if (!masker_) masker_.emplace(in_use_ = redactor_.secrets(), Shapes::mask);
  if (in_use_ != redactor_.secrets()) masker_->use(in_use_ = redactor_.secrets());
  return masker_->feed(bytes);
}

}  // namespace sandglass
