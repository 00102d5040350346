// `ui` and `preview`.
#include "supervisor/spec/visits.hpp"

#include <cstdlib>

#include "common/base/text.hpp"
#include "supervisor/cli/api.hpp"
#include "supervisor/cli/print.hpp"
#include "supervisor/cli/subcommands.hpp"

namespace sandglass::cli {

int ui(Arguments& arguments) {
  arguments.parse();
  const auto link = Api().ask<SignInLink>({"POST", "/v1/sign-in-links"});
  const char* remote = std::getenv("SANDGLASS_URL");
  auto origin = remote != nullptr && *remote != '\0' ? remote : link.origin.value();
  if (origin.ends_with('/')) origin.pop_back();
  print(printable(origin + link.path) + "\n");
  say("the link signs in one browser, within 5 minutes");
  return 0;
}

int preview(Arguments& arguments) {
  std::string id;
  std::string port;
  bool make_public = false;
  bool make_private = false;
  bool json = false;
  arguments.required("ID", id, "The sandbox");
  arguments.required("PORT", port, "A port on which it serves HTTP");
  arguments.flag("--public", make_public, "Let in whoever knows the address");
  arguments.flag("--private", make_private, "Ask for the token again");
  arguments.json_flag(json);
  arguments.parse();
  if (make_public && make_private) throw Error(Code::invalid_argument, "give --public or --private, not both");

  PreviewRequest request{parse_integer<std::uint16_t>(port)};
  if (!request.port) throw Error(Code::invalid_argument, in_quotes(port) + " is not a port from 1 to 65535");
  if (make_public || make_private) request.is_public = make_public;
  const auto link = Api().ask<PreviewLink>(post(sandbox_path(id, "/previews"), request));
  json ? print_json(link) : print(printable(link.url) + "\n");
  return 0;
}

}  // namespace sandglass::cli
