#include "plugins/IO/src/events/EventCycle.h"

#include <array>

#include "test/support/Catch.h"

TEST_CASE("a cycle of events counts those that fit as adding them one by one would", "[csv]") {
  constexpr std::array<std::size_t, 5> rows{0, 3, 0, 7, 1};
  sluice::io::EventCycle cycle;
  for (auto const count : rows) cycle.add(count);
  auto const first = GENERATE(range<std::size_t>(0, 5));
  auto const max_rows = GENERATE(range<std::size_t>(0, 30));
  std::size_t events = 0;
  for (auto sum = rows[first]; sum <= max_rows; sum += rows[(first + events) % rows.size()]) ++events;
  CHECK(cycle.events_within(first, max_rows) == events);
}
