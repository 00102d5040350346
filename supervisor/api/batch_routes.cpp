#include "supervisor/api/call.hpp"
#include "supervisor/api/routes.hpp"

namespace sandglass {
namespace {

Sandboxes::Many batch_in(const Call& call) {
  return call.sandboxes.find_batch(call.principal.scope(), call.exchange.parameter("batch"));
}

void create(const Call& call) {
  call.reply_when(call.sandboxes.create_batch(call.principal, call.body<BatchRequest>()), SandboxState::queued, 201);
}

void show(const Call& call) {
  call.reply_when(batch_in(call), call.query<SandboxState>("wait").value_or(SandboxState::queued));
}

void remove(const Call& call) {
  const auto batch = batch_in(call);
  call.sandboxes.remove(batch);
  call.reply_when(batch, SandboxState::ended);
}

void put_source(const Call& call) {
  call.sandboxes.put_source(batch_in(call), call.transfer(call.body_source()));
  call.reply_done();
}

}  // namespace

std::vector<Endpoint> batch_endpoints() {
  return {
      {"POST", "/v1/batches", create},
      {"GET", "/v1/batches/{batch}", show, {"wait"}},
      {"DELETE", "/v1/batches/{batch}", remove},
      {"PUT", "/v1/batches/{batch}/source", put_source},
  };
}

}  // namespace sandglass
