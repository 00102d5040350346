#include <algorithm>

#include "supervisor/api/call.hpp"
#include "supervisor/api/routes.hpp"
#include "supervisor/policy/failures.hpp"
#include "supervisor/service/push.hpp"

namespace sandglass {
namespace {

using State = LiveSandbox::State;

void reply_when(const Call& call, const LiveSandbox& sandbox, SandboxState wanted, int status = 200) {
  sandbox.wait_for(wanted, call.caller());
  call.reply(sandbox.record(), status);
}

void create(const Call& call) {
  auto request = call.body<CreateRequest>();
  // One that waits for its source cannot be ready before the caller has its id.
  const auto usual = request.spec.source.upload ? SandboxState::queued : SandboxState::running;
  const auto wanted = call.query<SandboxState>("wait").value_or(usual);
  const auto sandbox = call.sandboxes.create(call.principal, std::move(request));
  const LiveSandbox::Hold hold(sandbox);
  reply_when(call, *sandbox, wanted, 201);
}

void list(const Call& call) {
  auto records =
      call.sandboxes.list({call.flag("all"), call.exchange.query("before"), call.page_size(), call.principal.scope()});
  for (auto& record : records) record = call.visible(std::move(record));
  call.reply(records);
}

void show(const Call& call) {
  reply_when(call, *call.sandbox(), call.query<SandboxState>("wait").value_or(SandboxState::queued));
}

void remove(const Call& call) {
  call.sandboxes.remove({call.sandbox()});
  reply_when(call, *call.sandbox(), SandboxState::ended);
}

void put_source(const Call& call) {
  call.sandboxes.put_source({call.sandbox()}, call.transfer(call.body_source()));
  call.reply(call.sandbox()->record());
}

void stored_run(const Call& call) { call.reply(call.home.store.run_of(call.sandbox()->record().id)); }

void acknowledge(const Call& call) {
  call.sandboxes.acknowledge(*call.sandbox(), call.principal);
  call.reply(call.sandbox()->record());
}

void push(const Call& call) {
  call.reply(push_file(call.home, call.sandbox(), call.body<PushRequest>(), call.policy(), call.caller()), 201);
}

// The keeper's answer can be ahead of the record.
void ask_keeper(const Call& call, const KeeperRequest& request) {
  const auto& sandbox = call.sandbox();
  const auto limit = SandboxCall(sandbox, request, call.caller()).result<KeeperStatus>().progress.time_limit;
  sandbox->wait_until([&](const State& state) { return state.record.progress.time_limit >= limit; }, call.caller(), 5s);
  call.reply(sandbox->record());
}

void extend(const Call& call) {
  ask_keeper(call, {.operation = Operation::extend,
                    .extension = call.body<ExtendRequest>().by,
                    .longest_run = call.terms().plan.longest_run});
}

void add_secrets(const Call& call) {
  auto secrets = call.body<SecretsRequest>().secrets;
  for (const auto& secret : secrets) check_secrets({}, {{secret.name, secret.value}});
  const auto is_doubtful = [&](const Variable& secret) {
    return doubt_about_secret(secret.name, *call.sandboxes.config()).has_value();
  };
  if (std::ranges::any_of(secrets, is_doubtful)) {
    call.home.store.add_doubt(call.sandbox()->record().id, "it was later granted a secret that is not a model key");
  }
  ask_keeper(call, {.operation = Operation::add_secrets, .secrets = std::move(secrets)});
}

}  // namespace

std::vector<Endpoint> sandbox_endpoints() {
  return {
      {"POST", "/v1/sandboxes", create, {"wait"}},
      {"GET", "/v1/sandboxes", list, {"all", "before", "limit"}},
      {"GET", "/v1/sandboxes/{id}", show, {"wait"}},
      {"DELETE", "/v1/sandboxes/{id}", remove},
      {"PUT", "/v1/sandboxes/{id}/source", put_source},
      {"POST", "/v1/sandboxes/{id}/extend", extend},
      {"POST", "/v1/sandboxes/{id}/secrets", add_secrets},
      {"GET", "/v1/sandboxes/{id}/run", stored_run},
      {"POST", "/v1/sandboxes/{id}/ack", acknowledge, {}, Access::account_key},
      {"POST", "/v1/sandboxes/{id}/push", push},
  };
}

}  // namespace sandglass
