#include <algorithm>
#include <limits>
#include <numeric>

#include "HeterogeneousCore/Launch/interface/Queue.h"
#include "test/support/Backends.h"

using namespace sluice;

namespace {
  SLUICE_KERNEL void arithmetic(Index, float const* in, float* out) {
    out[0] = in[0] * in[0] + in[1];
    out[1] = in[2] * 0.5F;
    out[2] = sluice::sqrt(in[3]);
    out[3] = sluice::fmod(in[4], in[3] + 1);
    out[4] = sluice::floor(-in[0]) + sluice::abs(in[1]);
    out[5] = 1 / (in[3] + 1);
  }

  SLUICE_KERNEL void to_integers(Index i, float const* in, std::int32_t* wide, std::uint8_t* narrow) {
    wide[i] = saturating_cast<std::int32_t>(in[i]);
    narrow[i] = saturating_cast<std::uint8_t>(in[i]);
  }

  template <class T>
  SLUICE_KERNEL void contend(Index i, T* cells) {
    atomic_add(cells[0], i);
    atomic_min(cells[1], 5 - i);
    atomic_max(cells[2], i);
    if (atomic_compare_exchange(cells[3], 0, i + 1) == 0) atomic_add(cells[4], 1);
  }

  SLUICE_KERNEL void count_smaller(Strip strip, View<int const> in, int* out) {
    int own[Strip::width];
    int counts[Strip::width] = {};
    Strip::for_each_slot([&](Index slot) { own[slot] = in[strip[slot]]; });
    for (int const other : in) Strip::for_each_slot([&](Index slot) { counts[slot] += other < own[slot]; });
    for (Index slot = 0; slot < strip.size(); ++slot) out[strip[slot]] += counts[slot];
  }

  struct Tile {
    int cells[700];
  };

  /// Each team reverses its own stretch, and adds up its running sums.
  SLUICE_KERNEL void reverse_tile(Team<Tile> team, Index length, int* data, std::int64_t* sums) {
    int* const own = data + static_cast<std::ptrdiff_t>(team.index()) * length;
    auto& tile = team.shared();
    team.for_each(length, [&](Index i) { tile.cells[i] = own[i]; });
    team.for_each(length, [&](Index i) { own[i] = tile.cells[length - 1 - i]; });
    int const total = team.exclusive_scan(
        length, [&](Index i) { return tile.cells[i]; }, [&](Index i, int before) { tile.cells[i] = before; });
    auto const sum = team.sum(length, [&](Index i) { return std::int64_t{tile.cells[i]}; });
    team.once([&] { sums[team.index()] = sum + total; });
  }
}  // namespace

TEST_CASE("kernel arithmetic is not fused, keeps denormals and rounds correctly") {
  FOR_EACH_BACKEND;
  Queue queue{Device(backend)};
  auto const in = queue.make<float>(5);
  auto const out = queue.make<float>(6);
  queue.upload(in, std::vector{1 + 0x1p-12F, -1.0F, 0x1p-126F, 2.0F, -0x1p100F});
  queue.launch<arithmetic>(1, in, out);
  CHECK(queue.read(out) == std::vector{0x1p-11F, 0x1p-127F, 0x1.6a09e6p0F, -1.0F, -1.0F, 0x1.555556p-2F});
}

TEST_CASE("a saturating cast has an answer for every float") {
  FOR_EACH_BACKEND;
  Queue queue{Device(backend)};
  auto const in = queue.make<float>(6);
  auto const wide = queue.make<std::int32_t>(6);
  auto const narrow = queue.make<std::uint8_t>(6);
  using Limits = std::numeric_limits<float>;
  queue.upload(in, std::vector{-2.9F, 254.9F, 0x1p31F, -0x1p31F, -Limits::infinity(), Limits::quiet_NaN()});
  queue.launch<to_integers>(6, in, wide, narrow);
  CHECK(queue.read(wide) == std::vector{-2, 254, INT32_MAX, INT32_MIN, INT32_MIN, 0});
  CHECK(queue.read(narrow) == std::vector<std::uint8_t>{0, 254, 255, 0, 0, 0});
}

TEMPLATE_TEST_CASE("atomics lose no update", "", std::int32_t, std::int64_t) {
  FOR_EACH_BACKEND;
  Queue queue{Device(backend)};
  auto const cells = queue.make<TestType>(5);
  queue.fill(cells, 0);
  queue.launch<contend<TestType>>(50000, cells);
  auto const found = queue.read(cells);
  CHECK(found[0] == 1249975000);
  CHECK(found[1] == 5 - 49999);
  CHECK(found[2] == 49999);
  CHECK(found[4] == 1);
}

TEST_CASE("a team's phases see each other's shared memory") {
  FOR_EACH_BACKEND;
  Index const length = GENERATE(0, 1, 255, 700);
  Index const teams = 70;
  std::vector<int> data(static_cast<std::size_t>(teams) * length);
  std::iota(data.begin(), data.end(), -100);
  Queue queue{Device(backend)};
  auto const on_device = queue.make<int>(std::ssize(data));
  auto const sums = queue.make<std::int64_t>(teams);
  queue.upload(on_device, data);
  queue.launch_teams<reverse_tile>(teams, length, on_device, sums);

  std::vector<std::int64_t> expected(teams);
  for (std::ptrdiff_t team = 0; team < teams; ++team) {
    for (Index i = 0; i < length; ++i) expected[team] += std::int64_t{data[team * length + i]} * (length - i);
    std::reverse(data.begin() + team * length, data.begin() + (team + 1) * length);
  }
  CHECK(queue.read(on_device) == data);
  CHECK(queue.read(sums) == expected);
}

TEST_CASE("strips cover each element once") {
  FOR_EACH_BACKEND;
  std::vector<int> ranks(GENERATE(1, 7, 8, 9, 16, 301));
  std::iota(ranks.rbegin(), ranks.rend(), 0);
  Queue queue{Device(backend)};
  auto const in = queue.make<int>(std::ssize(ranks));
  auto const out = queue.make<int>(std::ssize(ranks));
  queue.upload(in, ranks);
  queue.fill(out, 0);
  queue.launch<count_smaller>(in.size(), in, out);
  CHECK(queue.read(out) == ranks);
}
