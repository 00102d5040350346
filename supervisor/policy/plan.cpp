#include "supervisor/policy/plan.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/text.hpp"

namespace sandglass {
namespace {

// Where a project says which of "build" and "test" it has.
enum class Listed : std::uint8_t { nowhere, in_scripts, in_targets };

struct Toolchain {
  const char* file;
  const char* name;
  const char* image;
  Listed listed;
  const char* install;
  const char* build;
  const char* test;
};

constexpr const char* pip_install =
    "python3 -m venv ~/venv && . ~/venv/bin/activate && pip install pytest"
    " && for list in requirements.txt requirements-{dev,test}.txt; do [ ! -f $list ] || pip install -r $list; done"
    " && if [ -f pyproject.toml ] || [ -f setup.py ]; then pip install -e '.[test,tests,dev]'; fi";
constexpr const char* pip_test = ". ~/venv/bin/activate && python -m pytest";

// The first whose file is there applies, so a lock file comes before its manifest, and a Makefile last.
constexpr auto toolchains = std::to_array<Toolchain>({
    {"pnpm-lock.yaml", "pnpm", "node", Listed::in_scripts, "corepack pnpm install --frozen-lockfile",
     "corepack pnpm run build", "corepack pnpm test"},
    {"yarn.lock", "yarn", "node", Listed::in_scripts, "corepack yarn install --frozen-lockfile",
     "corepack yarn run build", "corepack yarn test"},
    {"package-lock.json", "npm", "node", Listed::in_scripts, "npm ci", "npm run build", "npm test"},
    {"uv.lock", "uv", "toolchains", Listed::nowhere, "uv sync --locked", nullptr,
     "uv run --with pytest python -m pytest"},
    {"go.mod", "Go", "toolchains", Listed::nowhere, "go mod download", "go build ./...", "go test ./..."},
    {"Cargo.toml", "Cargo", "toolchains", Listed::nowhere, "cargo fetch", "cargo build --all-targets", "cargo test"},
    {"mvnw", "Maven", "toolchains", Listed::nowhere, nullptr, "sh mvnw -B -DskipTests package", "sh mvnw -B test"},
    {"pom.xml", "Maven", "toolchains", Listed::nowhere, nullptr, "mvn -B -DskipTests package", "mvn -B test"},
    {"gradlew", "Gradle", "toolchains", Listed::nowhere, nullptr, "bash gradlew assemble", "bash gradlew check"},
    {"build.gradle", "Gradle", "toolchains", Listed::nowhere, nullptr, "gradle assemble", "gradle check"},
    {"build.gradle.kts", "Gradle", "toolchains", Listed::nowhere, nullptr, "gradle assemble", "gradle check"},
    {"pyproject.toml", "pip", "base", Listed::nowhere, pip_install, nullptr, pip_test},
    {"setup.py", "pip", "base", Listed::nowhere, pip_install, nullptr, pip_test},
    {"package.json", "npm", "node", Listed::in_scripts, "npm install", "npm run build", "npm test"},
    {"CMakeLists.txt", "CMake", "toolchains", Listed::nowhere, "cmake -B build", "cmake --build build -j $(nproc)",
     "ctest --test-dir build --output-on-failure"},
    {"requirements.txt", "pip", "base", Listed::nowhere, pip_install, nullptr, pip_test},
    {"Makefile", "make", "base", Listed::in_targets, nullptr, "make -j $(nproc)", "make test"},
});

struct Package {
  StringMap scripts;

  void fields(auto& field) { field("scripts", scripts); }
};

// One that cannot be read is left for the install step to complain about.
bool has_script(const std::string& package_json, const char* name) {
  try {
    const auto scripts = decode<Package>(package_json, Encoding::json).scripts;
    return scripts.contains(name) && scripts.at(name).find("no test specified") == std::string::npos;
  } catch (const Error&) {
    return true;
  }
}

bool has_target(const std::string& makefile, std::string_view name) {
  return std::ranges::any_of(split(makefile, '\n'), [&](std::string_view line) {
    const auto colon = line.find(':');
    return colon != line.npos && !line.substr(colon).starts_with(":=") &&
           std::ranges::count(split(line.substr(0, colon), ' '), name) > 0;
  });
}

}  // namespace

ProjectPlan plan_for(const ProjectRoot& root, Duration step_timeout) {
  const auto* found =
      std::ranges::find_if(toolchains, [&](const Toolchain& each) { return root.names.contains(each.file); });
  if (found == toolchains.end()) {
    std::vector<std::string> files(toolchains.size());
    std::ranges::transform(toolchains, files.begin(), &Toolchain::file);
    throw Error(Code::invalid_argument,
                fmt::format("the code did not run: its root has none of {}; give a run file, or a command after --",
                            join(files, ", ")));
  }
  auto tools = *found;
  if (tools.listed == Listed::in_scripts && !has_script(root.package_json, "build")) tools.build = nullptr;
  if (tools.listed == Listed::in_scripts && !has_script(root.package_json, "test")) tools.test = nullptr;
  if (tools.listed == Listed::in_targets && !has_target(root.makefile, "test"))
    tools.test = has_target(root.makefile, "check") ? "make check" : nullptr;
  ProjectPlan plan{fmt::format("{} ({})", tools.name, tools.file), tools.image};
  for (const auto& [name, script] :
       {std::pair{"install", tools.install}, {"build", tools.build}, {"test", tools.test}}) {
    if (script != nullptr) plan.steps.push_back({.name = name, .run = script, .timeout = step_timeout});
  }
  return plan;
}

}  // namespace sandglass
