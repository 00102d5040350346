// Errors in the three forms from which the SDK picks its exceptions.
#pragma once

#include "supervisor/http/http.hpp"
#include "supervisor/spec/records.hpp"

namespace sandglass::e2b {

struct ApiFailure {
  int code = 0;
  std::string message;

  static ApiFailure of(const Error& error);
  void fields(auto& field) {
    field("code", code);
    field("message", message);
  }
};

struct RpcFailure {
  std::string code;
  std::string message;

  static RpcFailure of(const Error& error);
  void fields(auto& field) {
    field("code", code);
    field("message", message);
  }
};

void reply_with_api_failure(Exchange& exchange, const Error& error);
// For a call, a stream or a file transfer, whichever the request is.
void reply_with_sandbox_failure(Exchange& exchange, const Error& error);

}  // namespace sandglass::e2b
