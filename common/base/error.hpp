// The one exception type. It becomes an HTTP reply in the API and an exit code in the CLI.
#pragma once

#include <cerrno>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace sandglass {

enum class Code : std::uint8_t {
  internal,
  invalid_argument,
  not_found,
  forbidden,
  conflict,
  request_timeout,
  payload_too_large,
  unsupported_media_type,
  resources_exceed_limit,
  execution_ttl_exceeds_limit,
  image_not_found,
  image_not_built,
  secret_not_granted,
  unknown_user,
  sandbox_ended,
  offset_expired,
  secret_in_binary_output,
  file_error,
  disk_full,
  protocol_violation,
  unavailable,
  unauthenticated,
  rate_limit_exceeded,
  concurrent_limit,
  quota_exceeded,
  lost_run_unacknowledged,
  outputs_expired,
  object_store_failed,
};

// The code as the API spells it, such as NOT_FOUND. An unknown name, from a newer peer, reads as `internal`.
std::string_view code_name(Code code);
Code code_named(std::string_view name);
int http_status(Code code);

class Error : public std::runtime_error {
 public:
  // `message` names the cause and, after a semicolon, the remedy if there is one. `subject` is what a program may act
  // on: the JSON pointer of a bad field, or the path of a file.
  Error(Code code, const std::string& message, std::string subject = {}, int error_number = 0);

  Code code() const { return code_; }
  const std::string& subject() const { return subject_; }
  int error_number() const { return error_number_; }

 private:
  Code code_;
  std::string subject_;
  int error_number_;
};

// Throws "cannot ACTION PATH: <errno's text>".
[[noreturn]] void throw_errno(std::string_view action, std::string_view path = {}, int error_number = errno);

// Passes a system call's result through, or throws if it is negative.
template <typename Result>
Result check(Result result, std::string_view action, std::string_view path = {}) {
  if (result < 0) throw_errno(action, path);
  return result;
}

// An Error as it travels in a frame or an HTTP reply.
struct Failure {
  std::string code;
  std::string message;
  std::optional<std::string> subject;
  std::optional<std::string> error_name;  // Such as "ENOENT".

  static Failure of(const std::exception& exception);
  Error to_error() const;

  void fields(auto& field) {
    field.required("code", code);
    field("message", message);
    field("subject", subject);
    field("errno", error_name);
  }
};

}  // namespace sandglass
