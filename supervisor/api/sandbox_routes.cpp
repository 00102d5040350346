#include <unistd.h>

#include "supervisor/api/call.hpp"
#include "supervisor/api/routes.hpp"

namespace sandglass {
namespace {

using State = LiveSandbox::State;

void reply_when(const Call& call, const LiveSandbox& sandbox, SandboxState wanted, int status = 200) {
  sandbox.wait_until([&](const State& state) { return state.record.progress.state >= wanted; }, call.caller());
  call.reply(sandbox.record(), status);
}

void create(const Call& call) {
  auto request = call.body<CreateRequest>();
  // One that waits for its source cannot be ready before the caller has its id.
  const auto usual = request.spec.source.upload ? SandboxState::queued : SandboxState::running;
  const auto wanted = call.query<SandboxState>("wait").value_or(usual);
  const auto sandbox = call.sandboxes.create(std::move(request));
  const LiveSandbox::Hold hold(sandbox);
  reply_when(call, *sandbox, wanted, 201);
}

void list(const Call& call) {
  const auto limit = std::min(call.query<std::uint32_t>("limit").value_or(100), 1000U);
  call.reply(call.sandboxes.list({call.flag("all"), call.exchange.query("before"), limit}));
}

void show(const Call& call) {
  reply_when(call, *call.sandbox(), call.query<SandboxState>("wait").value_or(SandboxState::queued));
}

void remove(const Call& call) {
  const auto sandbox = call.sandbox();
  const bool is_run = !sandbox->record().progress.steps.empty();
  sandbox->request_stop(
      {is_run ? SandboxEnd::cancelled : SandboxEnd::released, Fault::none, "it was removed on request"});
  reply_when(call, *sandbox, SandboxState::ended);
}

// The archive has no name until it is whole, and gets one only if the sandbox still waits for it.
void put_source(const Call& call) {
  const auto sandbox = call.sandbox();
  const LiveSandbox::Hold hold(sandbox);
  const auto limit = sandbox->record().size.disk;
  const Fd archive = open_file(sandbox->directory(), O_WRONLY | O_TMPFILE, 0600);
  ByteSize received;
  call.exchange.stream_body([&](std::string_view piece) {
    received.bytes += piece.size();
    if (received > limit)
      throw Error(Code::payload_too_large, "the source is larger than the sandbox's disk of " + to_text(limit));
    write_all(archive.get(), piece);
  });
  sandbox->change([&](State& state) {
    if (!state.awaits_source || state.stop) throw Error(Code::conflict, "the sandbox is not waiting for a source");
    const auto path = sandbox->directory() + "/" + keeper_file::source;
    check(::linkat(AT_FDCWD, path_of(archive.get()).c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW), "keep", path);
    state.awaits_source = false;
  });
  call.reply(sandbox->record());
}

// The keeper's answer can be ahead of the record.
void ask_keeper(const Call& call, const KeeperRequest& request) {
  const auto sandbox = call.sandbox();
  const auto limit = SandboxCall(sandbox, request, call.caller()).result<KeeperStatus>().progress.time_limit;
  sandbox->wait_until([&](const State& state) { return state.record.progress.time_limit >= limit; }, call.caller(), 5s);
  call.reply(sandbox->record());
}

void extend(const Call& call) {
  const auto config = call.sandboxes.config();
  ask_keeper(call, {.operation = Operation::extend,
                    .extension = call.body<ExtendRequest>().by,
                    .longest_run = config->plans.at(config->plan).longest_run});
}

void add_secrets(const Call& call) {
  auto secrets = call.body<SecretsRequest>().secrets;
  for (const auto& secret : secrets) check_secrets({}, {{secret.name, secret.value}});
  ask_keeper(call, {.operation = Operation::add_secrets, .secrets = std::move(secrets)});
}

}  // namespace

std::vector<Endpoint> sandbox_endpoints() {
  return {
      {"POST", "/v1/sandboxes", create, {"wait"}},         {"GET", "/v1/sandboxes", list, {"all", "before", "limit"}},
      {"GET", "/v1/sandboxes/{id}", show, {"wait"}},       {"DELETE", "/v1/sandboxes/{id}", remove},
      {"PUT", "/v1/sandboxes/{id}/source", put_source},    {"POST", "/v1/sandboxes/{id}/extend", extend},
      {"POST", "/v1/sandboxes/{id}/secrets", add_secrets},
  };
}

}  // namespace sandglass
