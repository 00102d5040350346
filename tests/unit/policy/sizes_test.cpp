#include <algorithm>

#include "supervisor/policy/advice.hpp"
#include "supervisor/policy/placement.hpp"
#include "tests/unit/policy/support.hpp"

namespace sandglass {
namespace {

Allocation custom(std::uint32_t cores, ByteSize memory, ByteSize disk = {}, std::uint32_t gpus = 0,
                  const Config& config = {}) {
  return allocate(SizeRequest{{}, {cores, memory, disk}, gpus}, config);
}

std::string size_of(const char* name, const Config& config = {}) {
  return describe(allocate(SizeRequest{name}, config).size);
}

SandboxRecord run_with(const CommandResult& result, std::uint32_t setup_steps = 0, const char* size_class = "small") {
  return {.id = "r1",
          .size_class = size_class,
          .size = Config{}.classes.at(size_class).size,
          .progress = {.steps = {{.result = result}}},
          .setup_steps = setup_steps};
}

std::string advice_for(const std::vector<SandboxRecord>& recent, const char* setup = "make",
                       const char* size_class = "small", const Plan& plan = {}) {
  const auto advice = advise({.setup = {{.run = setup}}}, Config{}.classes.at(size_class).size, recent,
                             class_offers({}, plan, roomy_host));
  return advice ? advice->size_class + ": " + advice->reason : "";
}

}  // namespace

TEST_CASE("the classes have their sizes, and standard is the default") {
  CHECK(size_of("small") == "2 cores, 4 GB of memory and 30 GB of disk");
  CHECK(size_of("standard") == "2 cores, 8 GB of memory and 30 GB of disk");
  CHECK(size_of("large") == "4 cores, 16 GB of memory and 50 GB of disk");
  CHECK(size_of("xlarge") == "8 cores, 32 GB of memory and 100 GB of disk");
  CHECK(size_of("2xlarge") == "16 cores, 64 GB of memory and 200 GB of disk");
  CHECK(allocate({}, {}).size_class == "standard");
}

TEST_CASE("the operator adds and disables classes") {
  const auto config = config_of("classes: {large: {disabled: true}, tiny: {cores: 1, memory: 1GB, disk: 5GB}}");
  CHECK(size_of("tiny", config) == "1 cores, 1 GB of memory and 5 GB of disk");
  CHECK_REFUSED(size_of("large", config), "\"large\" is disabled");
  const auto offers = class_offers(config, {}, roomy_host);
  CHECK(offers.front().name == "tiny");
  CHECK_FALSE(std::ranges::find(offers, "large", &ClassOffer::name)->available);
}

TEST_CASE("a custom size is rounded up") {
  CHECK(describe(custom(2, 200_GiB).size) == "26 cores, 200 GB of memory and 30 GB of disk");
  CHECK(describe(custom(0, {}).size) == "2 cores, 4 GB of memory and 30 GB of disk");
  CHECK(describe(custom(3, 2_GiB, 31_GiB).size) == "4 cores, 8 GB of memory and 31 GB of disk");
  CHECK(custom(2, 16_GiB).size.cores == 2);
  CHECK(custom(2, 17_GiB).size.cores == 4);
}

TEST_CASE("a custom size stops at 80 cores, 640 GB and 2,000 GB, or where the operator says") {
  CHECK(custom(80, 640_GiB, 2000_GiB).size.cores == 80);
  CHECK_REFUSED(custom(81, 4_GiB), "RESOURCES_EXCEED_LIMIT");
  CHECK_REFUSED(custom(2, 641_GiB), "RESOURCES_EXCEED_LIMIT");
  CHECK_REFUSED(custom(2, 4_GiB, 2001_GiB), "RESOURCES_EXCEED_LIMIT");
  CHECK_REFUSED(custom(2, 64_GiB, {}, 0, config_of("custom: {largest: {cores: 4}}")), "at most 4 cores");
}

TEST_CASE("GPUs are listed and sized, and then refused") {
  CHECK_REFUSED(size_of("gpu"), "not yet available");
  const auto gpu = class_offers({}, {}, roomy_host).back();
  CHECK((gpu.name == "gpu" && gpu.gpus == 1 && !gpu.available));
  CHECK(describe(gpu.size) == "8 cores, 32 GB of memory and 100 GB of disk");
  CHECK_REFUSED(custom(2, 2_GiB, {}, 1), "not yet available; this one would have 4 cores and 16 GB");
  CHECK_REFUSED(custom(2, 17_GiB, {}, 1), "8 cores and 32 GB");
  CHECK_REFUSED(custom(9, 2_GiB, {}, 1), "12 cores and 48 GB");
  CHECK_REFUSED(custom(13, 2_GiB, {}, 1), "16 cores and 64 GB");
  CHECK_REFUSED(custom(17, 2_GiB, {}, 1), "32 cores and 128 GB");
  CHECK_REFUSED(custom(2, 2_GiB, {}, 2), "24 cores and 96 GB");
  CHECK_REFUSED(custom(2, 2_GiB, {}, 4), "48 cores and 192 GB");
  CHECK_REFUSED(custom(26, 2_GiB, {}, 2), "RESOURCES_EXCEED_LIMIT");
  CHECK_REFUSED(custom(2, 2_GiB, {}, 3), "0, 1, 2 or 4 GPUs");
}

TEST_CASE("a price is the class's own, or else by its parts") {
  const auto config = config_of("{prices: {core: 1, memory_gb: 0.5, disk_gb: 0.25}, classes: {large: {price: 3}}}");
  CHECK(allocate(SizeRequest{"large"}, config).price == 3);
  CHECK(allocate(SizeRequest{"small"}, config).price == 2 + 2 + 7.5);
  CHECK(custom(2, 200_GiB, 40_GiB, 0, config).price == 26 + 100 + 10);
  CHECK_FALSE(allocate({}, {}).price);
}

TEST_CASE("a size is too large beyond the plan's caps, or twice the host") {
  const auto why = [](const Size& size, const Plan& plan) {
    return reason_too_large(size, plan, {24_GiB, 100_GiB}, {}).value_or("");
  };
  const Plan plan{.cores = 4, .memory = 8_GiB, .disk = 40_GiB};
  CHECK(why({4, 8_GiB, 40_GiB}, plan) == "");
  CHECK(why({6, 8_GiB, 40_GiB}, plan) == "the plan allows at most 4 cores");
  CHECK(why({4, 9_GiB, 40_GiB}, plan) == "the plan allows at most 8 GB of memory");
  CHECK(why({4, 8_GiB, 41_GiB}, plan) == "the plan allows at most 40 GB of disk");
  CHECK(why({2, 48_GiB, 200_GiB}, {}) == "");
  CHECK_HAS(why({2, 49_GiB, 30_GiB}, {}), "at most 48 GB of memory");
  CHECK_HAS(why({2, 4_GiB, 201_GiB}, {}), "at most 200 GB of disk");
}

TEST_CASE("advice comes from very large dependencies") {
  CHECK(advice_for({}, "pip install torch==2.1") == "large: the set-up installs torch");
  CHECK(advice_for({}, "pip install TensorFlow") == "large: the set-up installs tensorflow");
  CHECK(advice_for({}, "apt-get install nvidia-cuda-toolkit") == "large: the set-up installs cuda");
  CHECK(advice_for({}, "pip install barracuda") == "");
  CHECK_HAS(slow_setup_warning({.setup = {{.run = "pip install torch"}}}).value(), "20 minutes or more");
  CHECK_FALSE(slow_setup_warning({.steps = {{.run = "python -c 'import torch'"}}}));
}

TEST_CASE("advice comes from the last three runs") {
  const auto good = run_with({});
  const auto starved = run_with({.out_of_memory = true});
  CHECK(advice_for({good, good, starved}) == "standard: run r1 ran out of memory as small");
  CHECK(advice_for({good, good, good, starved}) == "");
  CHECK(advice_for({run_with({.disk_full = true})}) == "large: run r1 filled its disk as small");
  CHECK_HAS(advice_for({run_with({CommandEnd::timeout}, 1)}), "large: run r1 timed out in its set-up");
  CHECK(advice_for({run_with({CommandEnd::timeout}, 0)}) == "");
  CHECK_HAS(advice_for({run_with({.wall_time = 10min}, 1)}), "large: run r1 took 10 minutes");
  CHECK(advice_for({run_with({.wall_time = 10min - 1s}, 1)}) == "");
}

TEST_CASE("advice is never smaller or unavailable, and lasts once applied") {
  const auto starved = run_with({.out_of_memory = true});
  CHECK(advice_for({starved}, "pip install torch", "xlarge") == "");
  CHECK(advice_for({starved}, "make", "small", {.memory = 4_GiB}) == "");
  auto moved = run_with({}, 0, "standard");
  moved.advice = {"standard", "it was short of memory", true};
  CHECK(advice_for({moved}) == "standard: it was short of memory");
}

TEST_CASE("advice is applied only by choice, and within the budget") {
  const Allocation large{"large", {}, 2};
  CHECK_FALSE(may_apply_advice({}, large, 2h, {}, {}));
  CHECK(may_apply_advice({}, large, 2h, {.daily_spend = 5, .apply_advice = true}, {.today = 1}));
  CHECK_FALSE(may_apply_advice({}, large, 2h, {.daily_spend = 5, .apply_advice = true}, {.today = 1.5}));
  CHECK_FALSE(may_apply_advice({.size = SizeRequest{"small"}}, large, 2h, {.apply_advice = true}, {}));
}

TEST_CASE("an architecture is one that the image has, and a check takes that") {
  for (const char* name : {"auto", "amd64", "X86_64"})
    CHECK(choose_architecture({name}, {"amd64", "arm64"}) == "amd64");
  CHECK_REFUSED(choose_architecture({"arm"}, {"amd64"}), "not built for arm64; it has amd64");
  CHECK(choose_architecture({.asked = "arm", .check = true}, {"amd64"}) == "amd64");
  CHECK(choose_architecture({}, {"arm64"}) == "arm64");
  CHECK(choose_architecture({.projects = "arm64"}, {"amd64", "arm64"}) == "arm64");
  CHECK(choose_architecture({.projects = "arm64"}, {"amd64"}) == "amd64");
  CHECK(choose_architecture({"amd64", "arm64"}, {"amd64", "arm64"}) == "amd64");
  CHECK_REFUSED(choose_architecture({"mips"}, {"amd64"}), "choose auto");
  CHECK(size_on("arm64", "small", {2}).cores == 1);
  CHECK(size_on("arm64", "custom", {64, 512_GiB}).cores == 64);
  CHECK_REFUSED(size_on("arm64", "custom", {66}), "at most 64 cores and 512 GB");
  CHECK(shows_wrong_architecture("bash: ./tool: cannot execute binary file: Exec format error"));
  CHECK_FALSE(shows_wrong_architecture("make: *** No rule to make target"));
}

TEST_CASE("a retired or unknown location is refused") {
  const auto config = config_of("{location: eu, retired_locations: [us]}");
  CHECK_NOTHROW(check_location("auto", config));
  CHECK_NOTHROW(check_location("eu", config));
  CHECK_REFUSED(check_location("us", config), "is retired; choose auto");
  CHECK_REFUSED(check_location("asia", config), "is unknown; choose auto");
}

}  // namespace sandglass
