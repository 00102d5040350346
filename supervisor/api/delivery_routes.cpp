#include "supervisor/api/call.hpp"
#include "supervisor/api/routes.hpp"
#include "supervisor/service/delivery.hpp"

namespace sandglass {
namespace {

void claim_name(const Call& call) {
  claim_delivery(call.home, call.body<Delivery>());
  call.reply_done();
}

void send_results(const Call& call) { call.reply(deliver(call.home, *call.sandbox(), call.body<Delivery>())); }

}  // namespace

std::vector<Endpoint> delivery_endpoints() {
  return {
      {"POST", "/v1/deliveries", claim_name, {}, Access::operator_only},
      {"POST", "/v1/sandboxes/{id}/deliver", send_results, {}, Access::operator_only},
  };
}

}  // namespace sandglass
