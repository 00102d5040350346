#include "common/wire/mailbox.hpp"

#include <doctest/doctest.h>
#include <unistd.h>

#include <deque>

#include "common/base/text.hpp"
#include "common/wire/frame.hpp"

namespace sandglass {
namespace {

Fd empty_ring() {
  Fd ring = make_memory_file("");
  REQUIRE(::ftruncate(ring.get(), mailbox_size) == 0);
  return ring;
}

}  // namespace

TEST_CASE("a mailbox that is filled to the brim again and again overwrites nothing unread") {
  Fd ring = empty_ring();
  Mailbox keeper(duplicate(ring.get()));
  Mailbox agent(std::move(ring));
  std::deque<std::pair<std::string, std::string>> on_their_way;
  std::size_t collected = 0;
  for (std::size_t round = 0; round < 400; ++round) {
    auto bytes = random_bytes(16384 + round * 7919 % (max_data_payload - 16384));
    if (const auto notice = keeper.post(bytes)) {
      on_their_way.emplace_back(*notice, std::move(bytes));
      continue;
    }
    for (int count = 0; count < 5; ++count, on_their_way.pop_front()) {
      REQUIRE(!on_their_way.empty());
      REQUIRE((agent.collect(on_their_way.front().first) == on_their_way.front().second));
      collected += on_their_way.front().second.size();
      if (const auto receipt = agent.receipt()) keeper.on_collected(*receipt);
    }
  }
  CHECK(collected > 5 * mailbox_size);
}

TEST_CASE("a mailbox leaves small data to the port, and refuses a receipt for what it never took") {
  Mailbox keeper(empty_ring());
  CHECK(!keeper.post("small"));
  CHECK_THROWS(keeper.on_collected(bytes_of(std::uint64_t{4096})));
}

}  // namespace sandglass
