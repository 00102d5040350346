#include "supervisor/api/call.hpp"
#include "supervisor/api/routes.hpp"
#include "supervisor/image/garbage.hpp"
#include "supervisor/policy/placement.hpp"
#include "supervisor/service/image_choice.hpp"
#include "supervisor/service/image_import.hpp"
#include "supervisor/service/image_sharing.hpp"
#include "supervisor/service/image_test.hpp"

namespace sandglass {
namespace {

// A client that goes away cancels the work, at the latest at its next line of progress.
void stream(const Call& call, const std::function<ImageEvent(const ImageWork&)>& job) {
  call.exchange.reply_stream(json_lines_type, [job, &home = call.home, &sandboxes = call.sandboxes,
                                               caller = call.caller()](const ByteSink& sink) {
    const auto tell = [&](const ImageEvent& event) { sink(encode(event, Encoding::json) + "\n"); };
    try {
      tell(job({home, sandboxes, caller, [&](std::string_view line) { tell({std::string(line)}); }}));
    } catch (const std::exception& error) {
      tell({.error = Failure::of(error)});
    }
  });
}

template <typename Request>
Request with_architecture(const Call& call) {
  auto request = call.body<Request>();
  auto& architecture = request.options.architecture;
  if (architecture) architecture = architecture_named(*architecture);
  if (architecture == "auto") architecture.reset();
  return request;
}

Image chosen(const Call& call) { return image_for(call.home, call.principal, call.body<ImageChoice>()); }

void list_images(const Call& call) { call.reply(image_statuses(call.home.images)); }

void image_manifest(const Call& call) {
  const ImageChoice choice{call.query<std::string>("image").value_or(""), call.query<std::string>("architecture")};
  call.reply(read_image_manifest(call.home.images_path, image_for(call.home, call.principal, choice).digest));
}

void build(const Call& call) {
  stream(call, [request = with_architecture<BuildRequest>(call)](const ImageWork& work) {
    return ImageEvent{.image = work.home.images.build(request.recipe, work.progress, request.options)};
  });
}

void take_in(const Call& call) {
  stream(call, [request = with_architecture<ImportRequest>(call)](const ImageWork& work) {
    return ImageEvent{.image = import_image(work, request)};
  });
}

void update(const Call& call) {
  stream(call, [request = with_architecture<BuildRequest>(call)](const ImageWork& work) {
    return ImageEvent{.image = update_image(work, request)};
  });
}

void test(const Call& call) {
  stream(call, [image = chosen(call)](const ImageWork& work) { return ImageEvent{.report = test_image(work, image)}; });
}

void send_away(const Call& call) {
  stream(call, [image = chosen(call)](const ImageWork& work) {
    push_image(work, image);
    return ImageEvent{.image = image};
  });
}

void fetch(const Call& call) {
  stream(call, [digest = call.body<ImageChoice>().image](const ImageWork& work) {
    return ImageEvent{.image = pull_image(work, digest)};
  });
}

void promotion(const Call& call) {
  const auto image = chosen(call);
  promote(call.home.images, image);
  call.reply(image);
}

void rollback(const Call& call) { call.reply(roll_back(call.home.images, chosen(call))); }

void collect(const Call& call) { call.reply(collect_garbage(call.home.images)); }

std::string own_project(const Call& call, const std::string& named) {
  return named == SandboxSpec{}.project ? call.principal.project.value_or(named) : named;
}

void show_architecture(const Call& call) {
  const auto project = own_project(call, call.query<std::string>("project").value_or(SandboxSpec{}.project));
  call.reply(project_architecture(call.home, call.principal, project));
}

void set_architecture(const Call& call) {
  auto wanted = call.body<ProjectArchitecture>();
  wanted.project = own_project(call, wanted.project);
  call.reply(switch_architecture(call.home, call.principal, wanted));
}

}  // namespace

std::vector<Endpoint> image_endpoints() {
  return {
      {"GET", "/v1/images", list_images},
      {"GET", "/v1/images/manifest", image_manifest, {"image", "architecture"}},
      {"POST", "/v1/images", build, {}, Access::operator_only},
      {"POST", "/v1/images/import", take_in, {}, Access::operator_only},
      {"POST", "/v1/images/update", update, {}, Access::operator_only},
      {"POST", "/v1/images/test", test, {}, Access::operator_only},
      {"POST", "/v1/images/push", send_away, {}, Access::operator_only},
      {"POST", "/v1/images/pull", fetch, {}, Access::operator_only},
      {"POST", "/v1/images/promote", promotion, {}, Access::operator_only},
      {"POST", "/v1/images/rollback", rollback, {}, Access::operator_only},
      {"POST", "/v1/images/gc", collect, {}, Access::operator_only},
      {"GET", "/v1/architecture", show_architecture, {"project"}},
      {"POST", "/v1/architecture", set_architecture},
  };
}

}  // namespace sandglass
