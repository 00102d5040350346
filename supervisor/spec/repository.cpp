#include "supervisor/spec/repository.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "common/base/text.hpp"
#include "supervisor/http/http_target.hpp"

namespace sandglass {
namespace {

using Parts = std::vector<std::string>;

// Forges whose repositories are OWNER/NAME, with the words after which their links name a place.
const std::map<std::string, Parts> forges{
    {"github.com", {"tree", "blob", "commit", "commits", "releases/tag"}},
    {"bitbucket.org", {"src", "commits", "branch"}},
    {"codeberg.org", {"src/branch", "src/tag", "src/commit", "commit", "releases/tag"}},
};
// GitLab's groups nest, so its links have a "-" after the repository, on any host.
const Parts gitlab_words{"-/tree", "-/blob", "-/commit", "-/commits", "-/tags"};

[[noreturn]] void refuse_repository(const std::string& problem) {
  throw Error(Code::invalid_argument, "the repository " + problem, "/source/repo");
}

// Gives "HOST/PATH".
std::string without_scheme(std::string_view text) {
  const auto mark = text.find("://");
  const auto scheme = mark == text.npos ? "" : lower_case(text.substr(0, mark));
  std::string rest(mark == text.npos ? text : text.substr(mark + 3));
  rest.erase(std::min(rest.find_first_of("?#"), rest.size()));
  const auto user_end = rest.substr(0, rest.find('/')).rfind('@');
  if (scheme == "ssh" || (scheme.empty() && rest.starts_with("git@"))) {
    rest.erase(0, user_end + 1);
    const auto colon = rest.substr(0, rest.find('/')).find(':');
    if (colon != rest.npos) rest.replace(colon, scheme.empty() ? 1 : rest.find('/') - colon, 1, '/');
    return rest;
  }
  if (!scheme.empty() && scheme != "https" && scheme != "http" && scheme != "git+https")
    refuse_repository("must be reached by HTTPS; to send a folder of this host, use --copy");
  if (user_end != rest.npos && rest.find(':') < user_end)
    refuse_repository("URL holds a password, which would be stored; clone it in a set-up step, with a secret");
  return rest.erase(0, user_end + 1);
}

std::string place_in(std::span<const std::string> parts, const Parts& words) {
  const auto rest = join(parts, "/");
  for (const auto& word : words) {
    if (rest.starts_with(word + "/")) return percent_decode(std::string_view(rest).substr(word.size() + 1), '+');
  }
  if (rest.empty() || rest == "src") return "";
  refuse_repository(fmt::format("link leads to {}, which is no branch, folder or commit", in_quotes(rest)));
}

bool has_control_or_space(std::string_view text) {
  return std::ranges::any_of(text, [](unsigned char byte) { return byte <= ' ' || byte == 0x7f; });
}

}  // namespace

Repository parse_repository(const Source& source) {
  const auto text = trim(source.repo.value());
  if (text.size() > 2048 || has_control_or_space(text)) refuse_repository("URL is too long, or has a space in it");
  const auto location = without_scheme(text);
  const auto pieces = split(location, '/');
  if (pieces.size() < 2 || pieces[0].find_first_of(".:") == std::string_view::npos || !std::isalnum(location[0] & 0xff))
    refuse_repository(in_quotes(text) + " is not a URL such as https://github.com/OWNER/NAME");
  auto host = lower_case(pieces[0]);
  if (host.starts_with("www.") && (forges.contains(host.substr(4)) || host == "www.gitlab.com")) host.erase(0, 4);
  const Parts parts(pieces.begin() + 1, pieces.end());
  const auto forge = forges.find(host);
  if (forge != forges.end() && parts.size() < 2) refuse_repository("link names an owner but no repository");
  const auto end = forge != forges.end() ? parts.begin() + 2 : std::ranges::find(parts, "-");
  Repository repository{fmt::format("https://{}/{}", host, join({parts.begin(), end}, "/")),
                        place_in({end, parts.end()}, forge != forges.end() ? forge->second : gitlab_words)};
  if (std::ranges::count(split(repository.place, '/'), "..") > 0 || repository.place.starts_with('-') ||
      repository.place.find_first_of(std::string("\n\0", 2)) != std::string::npos) {
    refuse_repository("link names a place that cannot be in a repository");
  }
  if (source.commit &&
      (source.commit->empty() || source.commit->starts_with('-') || has_control_or_space(*source.commit)))
    throw Error(Code::invalid_argument, in_quotes(*source.commit) + " is not a commit, tag or branch",
                "/source/commit");
  return repository;
}

}  // namespace sandglass
