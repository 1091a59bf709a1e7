#include <array>
#include <cmath>
#include <set>

#include "HeterogeneousCore/Kernel/interface/Random.h"
#include "HeterogeneousCore/Launch/interface/Queue.h"
#include "test/support/Backends.h"

using namespace sluice;

namespace {
  constexpr Index kinds_of_draw = 7;
  constexpr int samples = 100000;

  SLUICE_KERNEL void draw_each_kind(Index i, Random random, std::uint64_t* all) {
    auto own = random.stream(i);
    std::uint64_t* out = all + std::ptrdiff_t{i} * kinds_of_draw;
    *out++ = own.bits32();
    *out++ = own.bits64();
    *out++ = bit_cast<std::uint32_t>(own.uniform());
    *out++ = bit_cast<std::uint64_t>(own.uniform<double>());
    *out++ = own.below(i);
    *out++ = own.below(std::int64_t{i} << 40);
    *out = bit_cast<std::uint32_t>(own.normal());
  }

  /// Whether `share`, which draws from [0, 1], fills ten bins evenly, by a chi-square that chance passes once in 1000.
  template <class Share>
  bool is_even(Share share) {
    std::array<int, 10> bins{};
    for (int i = 0; i < samples; ++i) ++bins.at(static_cast<std::size_t>(share(i) * 10.0));
    double const expected = samples / 10.0;
    double chi_square = 0;
    for (int const count : bins) chi_square += (count - expected) * (count - expected) / expected;
    return chi_square < 27.9;
  }
}  // namespace

TEST_CASE("the random generator gives Philox4x32-10's published answers") {
  using Pair = std::array<std::uint64_t, 2>;
  auto const philox = [](Pair counter, std::uint64_t key) {
    auto const block = detail::philox({counter[0], counter[1]}, key);
    return Pair{block.low, block.high};
  };
  CHECK(philox({0, 0}, 0) == Pair{0xe169c58d'6627e8d5, 0x9b00dbd8'bc57ac4c});
  CHECK(philox({UINT64_MAX, UINT64_MAX}, UINT64_MAX) == Pair{0x41c83b0e'408f276d, 0x6d5451fd'a20bc7c6});
  CHECK(philox({0x85a308d3'243f6a88, 0x03707344'13198a2e}, 0x299f31d0'a4093822) ==
        Pair{0x94fdcceb'd16cfe09, 0x24126ea1'5001e420});
}

TEST_CASE("a kernel draws the same random bits as the host") {
  FOR_EACH_BACKEND;
  Index const size = 5000;
  Random const random(1, 2, 3, 4);
  std::vector<std::uint64_t> expected(std::size_t{size} * kinds_of_draw);
  for (Index i = 0; i < size; ++i) draw_each_kind(i, random, expected.data());
  Queue queue{Device(backend)};
  auto const drawn = queue.make<std::uint64_t>(std::ssize(expected));
  queue.launch<draw_each_kind>(size, random, drawn);
  CHECK((queue.read(drawn) == expected));
}

TEST_CASE("each seed, run, event, module and stream has random numbers of its own") {
  std::set<std::uint64_t> seen;
  std::size_t drawn = 0;
  auto const draw = [&](Random random) {
    for (int i = 0; i < 5; ++i, ++drawn) seen.insert(random.bits64());
  };
  for (std::uint64_t n = 0; n < 81; ++n) {
    Random const random(n % 3, n / 3 % 3, n / 9 % 3, n / 27);
    draw(random);
    for (Index i = 0; i < 3; ++i) draw(random.stream(i));
    for (Index i = 0; i < 9; ++i) draw(random.stream(i / 3).stream(i % 3));
  }
  CHECK(seen.size() == drawn);
}

TEST_CASE("a random stream does not depend on what its parent has drawn") {
  Random random(1, 2, 3, 4);
  auto const before = random.stream(7).bits64();
  random.bits32();
  CHECK(random.stream(7).bits64() == before);
}

TEST_CASE("random draws follow their distributions") {
  Random random(5, 0, 0, 0);
  CHECK(is_even([&](int) { return random.uniform(); }));
  CHECK(is_even([&](int) { return random.uniform<double>(); }));
  CHECK(is_even([&](int i) { return random.stream(i).uniform(); }));
  CHECK(is_even([&](int i) { return Random(0, 0, i, 0).uniform(); }));
  CHECK(is_even([&](int) { return (random.below(10) + 0.5) / 10; }));
  // A remainder would favour the lowest third of these ranges twofold.
  CHECK(is_even([&](int) { return random.below(3U << 30) / 0x3p30; }));
  CHECK(is_even([&](int) { return static_cast<double>(random.below(3ULL << 62)) / 0x3p62; }));
  CHECK(is_even([&](int) { return std::erfc(random.normal() / std::sqrt(2.0)) / 2; }));
  CHECK(random.below(0) == 0);
  CHECK(random.below(-4) == 0);
}

TEST_CASE("the logarithm behind normal random numbers is accurate") {
  double worst = 0;
  for (std::uint32_t bits = 0x00800000; bits < 0x3f800000; bits += 9973) {
    auto const x = bit_cast<float>(bits);
    worst = std::max(worst, std::abs(detail::log_of_positive(x) / std::log(double{x}) - 1));
  }
  CHECK(worst < 4e-7);
}
