#include "HeterogeneousCore/Kernel/interface/Bits.h"
#include "test/support/Evaluate.h"

using namespace sluice;

TEST_CASE("a kernel counts set bits and trailing zeros") {
  FOR_EACH_BACKEND;
  std::vector<std::uint32_t> const words{0, 1, 0b101000, 0x80000000, 0xFFFFFFFF};
  CHECK(test::evaluate<popcount, int>(backend, words) == std::vector{0, 1, 2, 1, 32});
  CHECK(test::evaluate<countr_zero, int>(backend, words) == std::vector{32, 0, 3, 31, 0});
}
