#include "supervisor/e2b/rpc.hpp"

#include <openssl/evp.h>

#include <algorithm>

#include "supervisor/e2b/failures.hpp"

namespace sandglass::e2b {
namespace {

constexpr std::size_t envelope_size = 5;

std::string envelope_with(char flags, std::string_view json) {
  std::string bytes(1, flags);
  bytes.reserve(envelope_size + json.size());
  for (const unsigned shift : {24U, 16U, 8U, 0U}) bytes += static_cast<char>(json.size() >> shift);
  return std::move(bytes.append(json));
}

}  // namespace

std::string request_text(const Call& call, ByteSize limit) {
  const auto type = call.exchange.header("Content-Type");
  if (type.starts_with(json_type)) return call.exchange.body(limit);
  if (type != stream_type) throw Error(Code::unsupported_media_type, "only the JSON codec of Connect is served");
  const auto body = call.exchange.body(limit);
  auto text = body.substr(std::min(envelope_size, body.size()));
  if (body != envelope(text)) throw Error(Code::invalid_argument, "a stream must open with one uncompressed message");
  return text;
}

std::string envelope(std::string_view json) { return envelope_with(0, json); }

std::string end_of_stream(const std::optional<Error>& error) {
  return envelope_with(2, error ? encode(Named<RpcFailure>{"error", RpcFailure::of(*error)}, Encoding::json) : "{}");
}

void reply_with_stream(const Call& call, std::function<void(const ByteSink&)> produce) {
  call.exchange.reply_stream(stream_type, [produce = std::move(produce)](const ByteSink& sink) {
    std::optional<Error> failure;
    try {
      produce(sink);
    } catch (const Error& error) {
      failure = error;
    }
    sink(end_of_stream(failure));
  });
}

Duration keepalive_interval(const Call& call) {
  const auto asked = parse_integer<int>(call.exchange.header("Keepalive-Ping-Interval"));
  return std::chrono::seconds(std::clamp(asked.value_or(50), 1, 90));
}

std::optional<Duration> deadline_of(const Call& call) {
  const auto asked = parse_integer<std::uint32_t>(call.exchange.header("Connect-Timeout-Ms")).value_or(0);
  return asked == 0 ? std::nullopt : std::optional(Duration(asked));
}

std::string from_base64(std::string text) {
  std::ranges::replace(text, '-', '+');
  std::ranges::replace(text, '_', '/');
  text.erase(text.find_last_not_of('=') + 1);
  const auto size = text.size() * 3 / 4;
  text.append(-text.size() % 4, '=');
  std::string bytes(text.size(), '\0');
  if (EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()), reinterpret_cast<unsigned char*>(text.data()),
                      static_cast<int>(text.size())) < 0) {
    throw Error(Code::invalid_argument, "the bytes are not in base64");
  }
  bytes.resize(size);
  return bytes;
}

}  // namespace sandglass::e2b
