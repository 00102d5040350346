#include <doctest/doctest.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "common/base/text.hpp"
#include "supervisor/api/routes.hpp"

namespace sandglass {
namespace {

// Such as "get /v1/images" and "get /v1/sandboxes ?limit".
using Facts = std::set<std::string>;

constexpr auto access_names = std::to_array({"any_key", "account_key", "operator_only"});

Facts served() {
  Facts facts;
  for (const auto& endpoint : all_endpoints()) {
    const auto route = lower_case(endpoint.method) + " " + endpoint.pattern;
    facts.insert(route + " for " + access_names.at(static_cast<std::size_t>(endpoint.access)));
    for (const auto name : endpoint.query) facts.insert(route + " ?" + std::string(name));
  }
  return facts;
}

Facts documented() {
  const auto root = std::filesystem::read_symlink("/proc/self/exe").parent_path() / "../../..";
  const auto document = YAML::LoadFile(root / "docs/openapi.yaml");
  Facts facts;
  for (const auto& path : document["paths"]) {
    for (const auto& operation : path.second) {
      if (operation.first.Scalar() == "parameters") continue;
      const auto route = operation.first.Scalar() + " " + path.first.Scalar();
      facts.insert(route + " for " + operation.second["x-access"].as<std::string>("any_key"));
      for (const auto& listed : operation.second["parameters"]) {
        const auto reference = listed["$ref"].as<std::string>("");
        const auto parameter = reference.empty()
                                   ? YAML::Node(listed)
                                   : document["components"]["parameters"][reference.substr(reference.rfind('/') + 1)];
        if (parameter["in"].Scalar() == "query") facts.insert(route + " ?" + parameter["name"].Scalar());
      }
    }
  }
  return facts;
}

std::string missing_from(const Facts& these, const Facts& wanted) {
  std::vector<std::string> missing;
  std::ranges::set_difference(wanted, these, std::back_inserter(missing));
  return join(missing, ", ");
}

}  // namespace

TEST_CASE("openapi.yaml has every route and query name") { CHECK(missing_from(documented(), served()) == ""); }

TEST_CASE("openapi.yaml has nothing that is not served") { CHECK(missing_from(served(), documented()) == ""); }

}  // namespace sandglass
