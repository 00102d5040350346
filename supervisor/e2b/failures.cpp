#include "supervisor/e2b/failures.hpp"

#include "supervisor/e2b/rpc.hpp"

namespace sandglass::e2b {
namespace {

const char* rpc_code_of(const Error& error) {
  switch (error.code()) {
    case Code::not_found:
      return "not_found";
    case Code::forbidden:
      return "permission_denied";
    case Code::conflict:
      return error.error_number() == EEXIST ? "already_exists" : "failed_precondition";
    case Code::unauthenticated:
    case Code::unknown_user:
      return "unauthenticated";
    case Code::request_timeout:
      return "deadline_exceeded";
    case Code::rate_limit_exceeded:
      return "resource_exhausted";
    case Code::sandbox_ended:
      return "unavailable";
    default:
      return http_status(error.code()) < 500 ? "invalid_argument" : "internal";
  }
}

// The SDKs tell a sandbox that is gone from a port that is closed by these words.
std::string message_of(const Error& error) {
  return (error.code() == Code::sandbox_ended ? "the sandbox was not found: " : "") + std::string(error.what());
}

}  // namespace

ApiFailure ApiFailure::of(const Error& error) {
  return {error.code() == Code::sandbox_ended ? 404 : http_status(error.code()), message_of(error)};
}

RpcFailure RpcFailure::of(const Error& error) { return {rpc_code_of(error), message_of(error)}; }

void reply_with_api_failure(Exchange& exchange, const Error& error) {
  const auto failure = ApiFailure::of(error);
  exchange.reply(failure.code, json_type, encode(failure, Encoding::json));
}

void reply_with_sandbox_failure(Exchange& exchange, const Error& error) {
  auto status = http_status(error.code());
  if (error.code() == Code::sandbox_ended) status = 502;
  if (error.code() == Code::unknown_user) status = 401;
  if (exchange.header("Content-Type") == stream_type) {
    exchange.reply(200, stream_type, end_of_stream(error));
  } else if (exchange.header("Content-Type").starts_with(json_type)) {
    exchange.reply(status, json_type, encode(RpcFailure::of(error), Encoding::json));
  } else {
    exchange.reply(status, json_type, encode(ApiFailure{status, message_of(error)}, Encoding::json));
  }
}

}  // namespace sandglass::e2b
