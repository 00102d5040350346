#include "common/base/error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <system_error>

namespace sandglass {
namespace {

struct CodeRow {
  Code code;
  std::string_view name;
  int status;
};

constexpr auto code_rows = std::to_array<CodeRow>({
    {Code::internal, "INTERNAL", 500},
    {Code::invalid_argument, "INVALID_ARGUMENT", 400},
    {Code::not_found, "NOT_FOUND", 404},
    {Code::forbidden, "FORBIDDEN", 403},
    {Code::conflict, "CONFLICT", 409},
    {Code::request_timeout, "REQUEST_TIMEOUT", 408},
    {Code::payload_too_large, "PAYLOAD_TOO_LARGE", 413},
    {Code::unsupported_media_type, "UNSUPPORTED_MEDIA_TYPE", 415},
    {Code::resources_exceed_limit, "RESOURCES_EXCEED_LIMIT", 400},
    {Code::execution_ttl_exceeds_limit, "EXECUTION_TTL_EXCEEDS_LIMIT", 400},
    {Code::image_not_found, "IMAGE_NOT_FOUND", 404},
    {Code::image_not_built, "IMAGE_NOT_BUILT", 409},
    {Code::secret_not_granted, "SECRET_NOT_GRANTED", 400},
    {Code::unknown_user, "UNKNOWN_USER", 400},
    {Code::sandbox_ended, "SANDBOX_ENDED", 410},
    {Code::offset_expired, "OFFSET_EXPIRED", 410},
    {Code::secret_in_binary_output, "SECRET_IN_BINARY_OUTPUT", 422},
    {Code::file_error, "FILE_ERROR", 400},
    {Code::disk_full, "DISK_FULL", 507},
    {Code::protocol_violation, "PROTOCOL_VIOLATION", 502},
    {Code::unavailable, "UNAVAILABLE", 503},
    {Code::unauthenticated, "UNAUTHENTICATED", 401},
    {Code::rate_limit_exceeded, "RATE_LIMIT_EXCEEDED", 429},
    {Code::concurrent_limit, "CONCURRENT_LIMIT", 429},
    {Code::quota_exceeded, "QUOTA_EXCEEDED", 429},
    {Code::lost_run_unacknowledged, "LOST_RUN_UNACKNOWLEDGED", 409},
    {Code::outputs_expired, "OUTPUTS_EXPIRED", 410},
    {Code::object_store_failed, "OBJECT_STORE_FAILED", 502},
});

const CodeRow& row_of(Code code) { return *std::ranges::find(code_rows, code, &CodeRow::code); }

}  // namespace

std::string_view code_name(Code code) { return row_of(code).name; }

int http_status(Code code) { return row_of(code).status; }

Code code_named(std::string_view name) {
  const auto* row = std::ranges::find(code_rows, name, &CodeRow::name);
  return row == code_rows.end() ? Code::internal : row->code;
}

Error::Error(Code code, const std::string& message, std::string subject, int error_number)
    : std::runtime_error(message), code_(code), subject_(std::move(subject)), error_number_(error_number) {}

void throw_errno(std::string_view action, std::string_view path, int error_number) {
  const auto cause = std::generic_category().message(error_number);
  const auto message = fmt::format("cannot {}{}{}: {}", action, path.empty() ? "" : " ", path, cause);
  throw Error(Code::internal, message, std::string(path), error_number);
}

Failure Failure::of(const std::exception& exception) {
  const auto* error = dynamic_cast<const Error*>(&exception);
  Failure failure{std::string(code_name(error == nullptr ? Code::internal : error->code())), exception.what()};
  if (error == nullptr) return failure;
  if (!error->subject().empty()) failure.subject = error->subject();
  const char* name = error->error_number() == 0 ? nullptr : ::strerrorname_np(error->error_number());
  if (name != nullptr) failure.error_name = name;
  return failure;
}

Error Failure::to_error() const {
  int number = EHWPOISON;  // The highest there is.
  while (number > 0 && (::strerrorname_np(number) == nullptr || error_name != ::strerrorname_np(number))) --number;
  return {code_named(code), message, subject.value_or(""), number};
}

}  // namespace sandglass
