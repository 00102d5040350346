#include "supervisor/service/home.hpp"

#include <sys/statvfs.h>

#include <algorithm>

#include "common/base/files.hpp"
#include "supervisor/host/journal.hpp"
#include "supervisor/host/paths.hpp"
#include "supervisor/policy/accounts.hpp"
#include "supervisor/policy/metering.hpp"

namespace sandglass {
namespace {

constexpr const char* draining_file = "/draining";

ByteSize memory_figure(const std::string& meminfo, const std::string& label) {
  return {std::stoull(meminfo.substr(meminfo.find(label) + label.size())) * 1024};
}

}  // namespace

Home::Home(std::string home, std::string images_directory)
    : path(std::move(home)),
      images_path(std::move(images_directory)),
      settings(path),
      images(images_path, recipes_directory(), own_program("sandglass-agent")),
      store(path + "/sandglass.db"),
      vault(path) {}

std::shared_ptr<const Config> Home::fresh_config(const Principal& who) {
  if (const auto problem = settings.reload(); problem && who.is_operator()) throw Error(*problem);
  return settings.current();
}

HostRoom Home::room(const HostRules& rules) const {
  const auto meminfo = read_file("/proc/meminfo");
  struct statvfs disk{};
  check(::statvfs(path.c_str(), &disk), "measure", path);
  return {rules.memory.value_or(memory_figure(meminfo, "MemTotal:")),
          rules.disk.value_or(ByteSize{disk.f_blocks * disk.f_frsize}),
          memory_figure(meminfo, "MemAvailable:"),
          {disk.f_bavail * disk.f_frsize}};
}

bool Home::is_draining() const { return file_exists(path + draining_file); }

void Home::set_draining(bool draining) const {
  draining ? write_file(path + draining_file, "") : remove_tree(path + draining_file);
  journal(draining ? "draining: no new work is taken" : "taking new work again");
}

void Home::expect_no_drain() const {
  if (is_draining())
    throw Error(Code::unavailable,
                "this host is being drained and takes no new work; use another, or wait for its operator's `sandglass "
                "drain --cancel`");
}

Spent Home::spent(const std::string& account, Timestamp now) {
  return spent_by(store.usage({account}, month_of(now), now), now);
}

std::optional<std::string> Home::budget_used_up(const std::string& account, const Config& config, Timestamp now) {
  const auto policy = has_account(config, account) ? terms_of(config, account).policy : Policy{};
  return has_budget(policy) ? sandglass::budget_used_up(policy, spent(account, now), now) : std::nullopt;
}

std::string Home::without_host_paths(std::string text) const {
  std::array<std::pair<std::string, std::string_view>, 3> places{
      {{path, "<home>"}, {images_path, "<images>"}, {own_program(""), "<programs>/"}}};
  std::ranges::sort(places, std::greater(), [](const auto& place) { return place.first.size(); });
  for (const auto& [place, name] : places) {
    for (auto at = text.find(place); at != text.npos; at = text.find(place, at + name.size()))
      text.replace(at, place.size(), name);
  }
  return text;
}

}  // namespace sandglass
