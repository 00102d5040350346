#include "supervisor/service/image_test.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/text.hpp"
#include "supervisor/host/journal.hpp"
#include "supervisor/service/hooks.hpp"

namespace sandglass {
namespace {

constexpr auto check_patience = 5min;
constexpr std::size_t longest_quote = 300;

void expect(bool holds, const std::string& problem) {
  if (!holds) throw Error(Code::conflict, problem);
}

// The checks that every image gets use the agent's own tools, since an image need not have a shell.
class Examination {
 public:
  Examination(const ImageWork& work, const Image& image) : work_(work), image_(image) {}

  std::vector<CheckOutcome> run() {
    examine("it boots", [&] { box_.emplace(work_, image_, ByteSize{image_.root_size.bytes * 2}); });
    if (!box_) return outcomes_;
    examine("agent is confined", [&] { check_confinement(); });
    examine("agent cannot change the system",
            [&] { expect(!can_write("/etc/probe", agent_user), "it can write in /etc"); });
    examine("runner's home is private", [&] { check_privacy(); });
    examine("both users can edit the workspace", [&] {
      for (const char* user : {runner_user, agent_user, runner_user})
        write(workspace_path + std::string("/probe"), user);
    });
    for (const auto& promise : read_image_manifest(work_.home.images_path, image_.digest).checks) {
      examine(promise.run, [&] { check_promise(promise); });
    }
    return outcomes_;
  }

 private:
  void examine(const std::string& name, const std::function<void()>& check) {
    auto& outcome = outcomes_.emplace_back(CheckOutcome{name});
    try {
      check();
    } catch (const Error& error) {
      outcome.problem = error.what();
    }
    work_.caller.expect_present();
    work_.progress(outcome.problem ? fmt::format("FAILED {}: {}", name, *outcome.problem) : "ok " + name);
  }

  void write(const std::string& path, const char* user) {
    box_->use(
        {Tool::write, path}, user, [](std::string_view /*reply*/) {}, [](const ByteSink& sink) { sink("probe"); });
  }

  static bool is_allowed(const std::function<void()>& attempt) {
    try {
      attempt();
      return true;
    } catch (const Error& error) {
      if (error.code() != Code::forbidden) throw;
      return false;
    }
  }

  bool can_write(const std::string& path, const char* user) {
    return is_allowed([&] { write(path, user); });
  }

  void check_confinement() {
    const auto status = box_->read("/proc/self/status", agent_user);
    expect(status.find("\nUid:\t0\t") == std::string::npos, "it is root");
    for (const char* line :
         {"NoNewPrivs:\t1", "Seccomp:\t2", "CapEff:\t0000000000000000", "CapBnd:\t0000000000000000"}) {
      expect(status.find(line) != std::string::npos, "its status lacks " + printable(line));
    }
  }

  void check_privacy() {
    const auto users = "\n" + box_->read("/etc/passwd", "root");
    const auto start = users.find(fmt::format("\n{}:", runner_user));
    expect(start != std::string::npos, "there is no such user");
    const auto cells = split(std::string_view(users).substr(start, users.find('\n', start + 1) - start), ':');
    const auto home = std::ranges::find_if(cells, [](std::string_view cell) { return cell.starts_with('/'); });
    expect(home != cells.end(), "it has none");
    const auto file = fmt::format("{}/probe", *home);
    write(file, runner_user);
    expect(!is_allowed([&] { box_->read(file, agent_user); }), "agent can read " + printable(file));
  }

  void check_promise(const ImageCheck& promise) {
    const auto [output, failure] = box_->run(promise.run, promise.user, check_patience);
    const auto text = trim(output);
    const auto quote = printable(text.substr(text.size() - std::min(text.size(), longest_quote)));
    if (failure) expect(false, *failure + (quote.empty() ? "" : ": " + quote));
    expect(output.find(promise.prints) != std::string::npos,
           fmt::format("it printed \"{}\", without {}", quote, in_quotes(promise.prints)));
  }

  const ImageWork& work_;
  const Image& image_;
  std::optional<Workshop> box_;
  std::vector<CheckOutcome> outcomes_;
};

void expect_passed(const TestReport& report) {
  for (const auto& [check, problem] : report.checks) {
    if (problem)
      throw Error(Code::conflict, fmt::format("{} failed its test at `{}`: {}", report.digest, check, *problem));
  }
}

}  // namespace

TestReport test_image(const ImageWork& work, const Image& image) {
  TestReport report{.digest = image.digest, .tested_at = wall_now(), .checks = Examination(work, image).run()};
  report.passed = std::ranges::none_of(report.checks, [](const auto& outcome) { return outcome.problem.has_value(); });
  record_test(work.home.images, report);
  return report;
}

Image update_image(const ImageWork& work, BuildRequest request) {
  try {
    request.options.fresh = request.options.candidate = true;
    auto image = work.home.images.build(request.recipe, work.progress, request.options);
    expect_passed(test_image(work, image));
    promote(work.home.images, image);
    return image;
  } catch (const Error& error) {
    const auto config = work.home.settings.current();
    const StringMap alert{{"event", "image_update_failed"},
                          {"recipe", request.recipe},
                          {"location", config->location},
                          {"message", error.what()}};
    or_journal(request.recipe, [&] { send_alert(*config, encode(alert, Encoding::json)); });
    throw;
  }
}

}  // namespace sandglass
