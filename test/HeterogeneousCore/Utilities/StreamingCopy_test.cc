#include "HeterogeneousCore/Utilities/interface/StreamingCopy.h"

#include <algorithm>
#include <random>
#include <vector>

#include "test/support/Catch.h"

TEST_CASE("A streaming copy of any size and alignment writes those bytes and no others") {
  std::mt19937 dice(7);
  std::vector<char> source(100'000);
  std::ranges::generate(source, [&] { return static_cast<char>(dice() | 1); });
  for (int round = 0; round < 200; ++round) {
    auto const to = dice() % 130;
    auto const from = dice() % 130;
    auto const bytes = dice() % (round % 2 == 0 ? 100 : 90'000);
    std::vector<char> copied(source.size());
    auto expected = copied;
    sluice::streaming_copy(&copied[to], &source[from], bytes);
    std::copy_n(&source[from], bytes, &expected[to]);
    REQUIRE(copied == expected);
  }
}
