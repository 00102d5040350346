// A request to the native API, as its handlers see it.
#pragma once

#include "common/base/text.hpp"
#include "supervisor/http/http.hpp"
#include "supervisor/service/commands.hpp"
#include "supervisor/service/sandboxes.hpp"

namespace sandglass {

struct Call {
  Exchange& exchange;
  Home& home;
  Sandboxes& sandboxes;
  const std::function<void()>& shut_down;
  Principal principal;
  std::shared_ptr<LiveSandbox> named_sandbox;

  Caller caller() const { return {exchange.socket()}; }
  // The one that the path's {id} names. If that is not the caller's, no handler runs.
  const std::shared_ptr<LiveSandbox>& sandbox() const { return named_sandbox; }
  Terms terms() const { return terms_of(*sandboxes.config(), principal.account); }
  Policy policy() const { return terms().policy; }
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
  // The same bytes, up to the policy's cap on a transfer.
  ByteSource transfer(ByteSource source) const {
    return [source = std::move(source), rules = policy()](const ByteSink& sink) {
      ByteSize size;
      source([&](std::string_view piece) {
        size.bytes += piece.size();
        check_transfer(size, rules);
        sink(piece);
      });
    };
  }

  template <typename T>
  std::optional<T> query(const std::string& name) const {
    const auto text = exchange.query(name);
    if (!text) return std::nullopt;
    return decode<std::map<std::string, T>>(encode(StringMap{{name, *text}})).at(name);
  }
  bool flag(const std::string& name) const { return query<bool>(name).value_or(false); }
  std::uint32_t page_size() const { return std::min(query<std::uint32_t>("limit").value_or(100), 1000U); }

  // The host's pids are for the operator.
  SandboxRecord visible(SandboxRecord record) const {
    if (!principal.is_operator()) record.progress.keeper_pid = record.progress.qemu_pid = std::nullopt;
    return record;
  }

  template <typename T>
  void reply(const T& value, int status = 200) const {
    if constexpr (std::is_same_v<T, SandboxRecord>) {
      exchange.reply(status, json_type, encode(visible(value), Encoding::json) + "\n");
    } else {
      exchange.reply(status, json_type, encode(value, Encoding::json) + "\n");
    }
  }
  void reply_when(const Sandboxes::Many& many, SandboxState wanted, int status = 200) const {
    std::vector<SandboxRecord> records;
    for (const auto& each : many) {
      each->wait_for(wanted, caller());
      records.push_back(visible(each->record()));
    }
    reply(records, status);
  }
  void reply_done() const { reply(StringMap{}); }
};

}  // namespace sandglass
