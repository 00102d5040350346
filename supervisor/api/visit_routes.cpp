#include "supervisor/api/call.hpp"
#include "supervisor/api/routes.hpp"
#include "supervisor/preview/links.hpp"
#include "supervisor/service/adjustments.hpp"

namespace sandglass {
namespace {

struct NoOptions {
  void fields(auto& /*field*/) {}
};

void preview(const Call& call) {
  const auto [port, is_public] = call.body<PreviewRequest>();
  if (port == 0 || (!port && !is_public)) throw Error(Code::invalid_argument, "give a port from 1 to 65535", "/port");
  const auto& sandbox = call.sandbox();
  if (const auto record = sandbox->record(); record.ended()) throw sandbox_ended(record.progress);
  call.home.fresh_config(call.principal);
  if (is_public) set_public(call.home, *sandbox, port, *is_public);
  call.exchange.set_header("Cache-Control", "no-store");
  port ? call.reply(preview_link(call.home, call.principal, sandbox->record(), *port)) : call.reply_done();
}

// The ticket is in the fragment, which a browser sends to nobody.
void sign_in_link(const Call& call) {
  call.body<NoOptions>();
  auto& entrance = call.home.entrance;
  const auto ticket = entrance.issue_ticket(call.principal);
  SignInLink link{ticket, "/#/sign-in/" + ticket};
  if (call.principal.is_operator()) link.origin = "http://" + entrance.local_place().text();
  call.exchange.set_header("Cache-Control", "no-store");
  call.reply(link, 201);
}

}  // namespace

std::vector<Endpoint> visit_endpoints() {
  return {
      {"POST", "/v1/sandboxes/{id}/previews", preview},
      {"POST", "/v1/sign-in-links", sign_in_link},
  };
}

}  // namespace sandglass
