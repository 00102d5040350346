#include <filesystem>

#include "common/base/files.hpp"
#include "supervisor/service/retention.hpp"
#include "tests/unit/policy/support.hpp"

namespace sandglass {
namespace {

struct Fixture {
  TemporaryDirectory folder{std::filesystem::temp_directory_path() / "sandglass-store-"};
  Home home{folder.path(), folder.path() + "/images"};
  Store& store = home.store;
  Timestamp noon = at("2027-01-15T12:00:00Z");

  SandboxRecord add(const char* id, const char* account = "a", const char* project = "p") {
    SandboxRecord record{id, account, project};
    store.add_run({record, {}, std::string("request-") + id});
    return record;
  }
  void add_ended(const char* id, Timestamp time) {
    auto record = add(id);
    record.progress.end({}, time);
    store.update(record);
    make_directories(home.directory_of(id) + "/1");
  }
  std::string ids(const SandboxQuery& query) {
    std::string text;
    for (const auto& record : store.list(query)) text += record.id;
    return text;
  }
};

}  // namespace

TEST_CASE_FIXTURE(Fixture, "lists and request ids keep to their scope") {
  add_ended("1", noon);
  add("2", "a", "q");
  add("3", "b");
  CHECK(ids({true}) == "321");
  CHECK(ids({.include_ended = true, .scope = {"a"}}) == "21");
  CHECK(ids({.include_ended = true, .scope = {"a", "p"}}) == "1");
  CHECK(ids({.scope = {"a"}}) == "2");
  CHECK(ids({true, "3", 1}) == "2");
  CHECK(ids({.include_ended = true, .scope = {"a' OR '1'='1"}}) == "");
  CHECK(store.find_by_request("a", "p", "request-1"));
  CHECK_FALSE(store.find_by_request("b", "p", "request-1"));
}

TEST_CASE_FIXTURE(Fixture, "a transaction that fails leaves nothing") {
  CHECK_THROWS(store.transaction(Durability::power_cut, [&] {
    add("1");
    add("1");
  }));
  CHECK(ids({true}) == "");
}

TEST_CASE_FIXTURE(Fixture, "what is spent adds stored days to running sandboxes") {
  store.add_usage({"2026-12-31", "a", "p", {9h, 9}});
  store.add_usage({"2027-01-14", "a", "p", {1h, 1}});
  store.add_usage({"2027-01-15", "a", "p", {1h, 1}});
  store.add_usage({"2027-01-15", "a", "p", {1h, 1}});
  store.add_usage({"2027-01-15", "b", "p", {9h, 9}});
  auto running = add("1");
  running.progress = {.state = SandboxState::running, .ready_at = noon - 30min};
  running.price = 4;
  store.update(running);
  CHECK(home.spent("a", noon).hours_this_month == 3.5);
  CHECK(home.spent("a", noon).today == 4);
}

TEST_CASE_FIXTURE(Fixture, "outputs go after 90 days, and the record stays") {
  add_ended("old", noon - 24h * 90);
  add_ended("new", noon - 24h * 90 + 1s);
  add("live");
  remove_expired_outputs(home, noon);
  CHECK((store.find("old")->outputs_expired && !file_exists(home.directory_of("old"))));
  CHECK((!store.find("new")->outputs_expired && file_exists(home.directory_of("new"))));
  CHECK_FALSE(store.find("live")->outputs_expired);
  CHECK(store.with_outputs_from(noon, 9) == std::vector<std::string>{"new"});
}

TEST_CASE_FIXTURE(Fixture, "retention finishes what was interrupted") {
  for (const char* id : {"marked", "removed"}) {
    add_ended(id, noon - 24h * 91);
    auto record = store.find(id).value();
    record.outputs_expired = true;
    store.update(record);
  }
  remove_tree(home.directory_of("removed"));
  remove_expired_outputs(home, noon);
  CHECK_FALSE(file_exists(home.directory_of("marked")));
  CHECK(store.with_outputs_from(noon, 9).empty());
}

}  // namespace sandglass
