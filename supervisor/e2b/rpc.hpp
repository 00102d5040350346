// Connect-RPC with the JSON codec. A stream is envelopes: a flag byte, a big-endian length of 32 bits, and JSON.
#pragma once

#include "supervisor/api/call.hpp"

namespace sandglass::e2b {

constexpr const char* stream_type = "application/connect+json";

// The JSON of a call's request, or of the one message that opens a stream.
std::string request_text(const Call& call, ByteSize limit);
template <typename T>
T request_of(const Call& call, ByteSize limit = 4_MiB) {
  return decode<T>(request_text(call, limit), Encoding::json, Unknown::refuse);
}

// {"NAME": value}, which is how the protocol says which kind of message this is.
template <typename T>
struct Named {
  const char* name;
  T value;

  void fields(auto& field) { field(name, value); }
};

std::string envelope(std::string_view json);
template <typename T>
std::string message(const char* name, const T& value) {
  return envelope(encode(Named<T>{name, value}, Encoding::json));
}
std::string end_of_stream(const std::optional<Error>& error = std::nullopt);

// Ends the stream when `produce` returns, or with the Error that it throws.
void reply_with_stream(const Call& call, std::function<void(const ByteSink&)> produce);
// How long a stream may be silent before the client wants a sign of life.
Duration keepalive_interval(const Call& call);
std::optional<Duration> deadline_of(const Call& call);

// In either alphabet, padded or not.
std::string from_base64(std::string text);

}  // namespace sandglass::e2b
