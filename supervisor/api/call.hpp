// A request to the native API, as its handlers see it.
#pragma once

#include "common/base/text.hpp"
#include "supervisor/api/http.hpp"
#include "supervisor/service/commands.hpp"
#include "supervisor/service/sandboxes.hpp"

namespace sandglass {

struct Call {
  Exchange& exchange;
  Sandboxes& sandboxes;
  Principal principal;
  const std::function<void()>& shut_down;

  Caller caller() const { return {exchange.socket()}; }
  // The one that the path names. Another's is as absent as one that never was.
  std::shared_ptr<LiveSandbox> sandbox() const { return sandboxes.find(principal.scope(), exchange.parameter("id")); }
  bool accepts(std::string_view type) const { return exchange.header("Accept").find(type) != std::string::npos; }

  // JSON, or MessagePack if it says so.
  template <typename T>
  T body(ByteSize limit = 1_MiB) const {
    const bool binary = exchange.header("Content-Type") == msgpack_type;
    const auto bytes = exchange.body(limit);
    return decode<T>(bytes.empty() && !binary ? "{}" : std::string_view(bytes),
                     binary ? Encoding::msgpack : Encoding::json, Unknown::refuse);
  }
  ByteSource body_source() const {
    return [&source = exchange](const ByteSink& sink) { source.stream_body(sink); };
  }

  template <typename T>
  std::optional<T> query(const std::string& name) const {
    const auto text = exchange.query(name);
    if (!text) return std::nullopt;
    return decode<std::map<std::string, T>>(encode(StringMap{{name, *text}})).at(name);
  }
  bool flag(const std::string& name) const { return query<bool>(name).value_or(false); }

  template <typename T>
  void reply(const T& value, int status = 200) const {
    exchange.reply(status, json_type, encode(value, Encoding::json) + "\n");
  }
  void reply_done() const { reply(StringMap{}); }
};

}  // namespace sandglass
