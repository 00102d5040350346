#include "supervisor/api/call.hpp"
#include "supervisor/api/routes.hpp"

namespace sandglass {
namespace {

Sandboxes::Many batch_in(const Call& call) {
  return call.sandboxes.find_batch(call.principal.scope(), call.exchange.parameter("batch"));
}

void create_batch(const Call& call) {
  call.reply_when(call.sandboxes.create_batch(call.principal, call.body<BatchRequest>()), SandboxState::queued, 201);
}

void show_batch(const Call& call) {
  call.reply_when(batch_in(call), call.query<SandboxState>("wait").value_or(SandboxState::queued));
}

void remove_batch(const Call& call) {
  const auto batch = batch_in(call);
  call.sandboxes.remove(batch);
  call.reply_when(batch, SandboxState::ended);
}

void put_batch_source(const Call& call) {
  call.sandboxes.put_source(batch_in(call), call.transfer(call.body_source()));
  call.reply_done();
}

}  // namespace

std::vector<Endpoint> batch_endpoints() {
  return {
      {"POST", "/v1/batches", create_batch},
      {"GET", "/v1/batches/{batch}", show_batch, {"wait"}},
      {"DELETE", "/v1/batches/{batch}", remove_batch},
      {"PUT", "/v1/batches/{batch}/source", put_batch_source},
  };
}

}  // namespace sandglass
