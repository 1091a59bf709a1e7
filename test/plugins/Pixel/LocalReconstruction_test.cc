#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numbers>
#include <random>
#include <set>
#include <vector>

#include "DataFormats/Pixel/interface/PixelCells.h"
#include "DataFormats/Pixel/interface/PixelConditions.h"
#include "DataFormats/Pixel/interface/PixelGeometry.h"
#include "DataFormats/Pixel/interface/PixelHits.h"
#include "HeterogeneousCore/Framework/interface/Harness.h"
#include "test/support/Backends.h"

using namespace sluice;

namespace {
  /// Module, u and v.
  using Pixel = std::array<int, 3>;
  using Charges = std::map<Pixel, int>;

  struct Cell {
    Pixel pixel;
    float value;
  };

  /// Barrel modules at a radius of 50, of which the first faces +x.
  PixelGeometry ring(int modules, Index channels_u = 40, Index channels_v = 60) {
    PixelGeometry geometry;
    geometry.layers.push_back({true, 50, 51, -10, 10, {}});
    for (int i = 0; i < modules; ++i) {
      float const angle = 2 * std::numbers::pi_v<float> * static_cast<float>(i) / static_cast<float>(modules);
      float const x = std::cos(angle);
      float const y = std::sin(angle);
      geometry.modules.push_back(
          {{50 * x, 50 * y, 0}, {-y, x, 0}, {0, 0, 1}, 0.1F, 0.2F, channels_u, channels_v, 0.4F, 0.03F, 0});
    }
    return geometry;
  }

  template <class Table>
  void set_pixel(Table const& table, Index row, Pixel const& pixel) {
    table.module[row] = static_cast<std::uint16_t>(pixel[0]);
    table.u[row] = static_cast<std::uint16_t>(pixel[1]);
    table.v[row] = static_cast<std::uint16_t>(pixel[2]);
  }

  /// Module 0 has a gain of 10 and a pedestal of 1, and module 1 a gain of 100 and none.
  void give_cells(Harness& harness, std::vector<Cell> const& cells, PixelGeometry const& geometry = ring(2)) {
    harness.make<PixelGeometry>("geometry", geometry);
    auto const gains = harness.make<PixelGains>("gains", static_cast<Index>(geometry.modules.size()));
    for (Index i = 0; i < gains.size(); ++i) {
      gains.gain[i] = i == 0 ? 10 : 100;
      gains.pedestal[i] = i == 0 ? 1 : 0;
    }
    auto const out = harness.make<PixelCells>("cells", static_cast<Index>(cells.size()));
    for (Index i = 0; i < out.size(); ++i) {
      set_pixel(out, i, cells[i].pixel);
      out.value[i] = cells[i].value;
    }
  }

  void give_digis(Harness& harness, Charges const& charges) {
    auto const out = harness.make<PixelDigis>("digis", static_cast<Index>(charges.size()));
    for (Index i = 0; auto const& [pixel, charge] : charges) {
      set_pixel(out, i, pixel);
      out.charge[i++] = charge;
    }
  }

  std::vector<std::set<Pixel>> flood_fill(Charges left) {
    std::vector<std::set<Pixel>> clusters;
    while (!left.empty()) {
      auto& cluster = clusters.emplace_back();
      for (std::vector open{left.begin()->first}; !open.empty();) {
        auto const [module, u, v] = open.back();
        open.pop_back();
        if (left.erase({module, u, v}) == 0) continue;
        cluster.insert({module, u, v});
        for (int step = 0; step < 9; ++step) open.push_back({module, u + step / 3 - 1, v + step % 3 - 1});
      }
    }
    return clusters;
  }

  struct Blob {
    int module;
    int min_u;
    int max_u;
    int min_v;
    int max_v;
  };

  void give_blobs(Harness& harness, std::vector<Blob> const& blobs, int modules, float beam_x = 0) {
    harness.make<PixelGeometry>("geometry", ring(modules));
    *harness.make<BeamSpot>("beam") = {beam_x, 0, 0, 0.01F, 50};
    auto const out = harness.make<PixelClusters>("clusters", static_cast<Index>(blobs.size()));
    for (Index i = 0; i < out.size(); ++i) {
      auto const [module, min_u, max_u, min_v, max_v] = blobs[i];
      out.module[i] = module;
      out.u[i] = static_cast<float>(min_u + max_u) / 2;
      out.v[i] = static_cast<float>(min_v + max_v) / 2;
      out.min_u[i] = min_u;
      out.max_u[i] = max_u;
      out.min_v[i] = min_v;
      out.max_v[i] = max_v;
      out.charge[i] = 1;
    }
  }
}  // namespace

TEST_CASE("calibration adds up a pixel's cells before the threshold, and sorts the pixels", "[pixel]") {
  FOR_EACH_BACKEND;
  Harness harness("PixelCalibration");
  give_cells(harness, {{{1, 0, 0}, 0.5F}, {{0, 39, 59}, 2}, {{0, 3, 4}, 2}, {{0, 39, 59}, 1}, {{0, 2, 9}, 7.26F}});
  harness.set("threshold", 20).run(backend);
  auto const digis = harness.get<PixelDigis>("digis");
  std::vector<std::array<int, 4>> rows(digis.size());
  for (Index i = 0; i < digis.size(); ++i) rows[i] = {digis.module[i], digis.u[i], digis.v[i], digis.charge[i]};
  CHECK(rows == std::vector<std::array<int, 4>>{{0, 2, 9, 63}, {0, 39, 59, 20}, {1, 0, 0, 50}});
  CHECK(std::ranges::equal(harness.get<CellDigis>("of_cells").digi, std::vector{2, 1, -1, 1, 0}));
}

TEST_CASE("calibration names what it cannot take", "[pixel][failing-check]") {
  FOR_EACH_BACKEND;
  auto const run = [&](std::vector<Cell> const& cells, PixelGeometry const& geometry = ring(2)) {
    Harness harness("PixelCalibration");
    give_cells(harness, cells, geometry);
    harness.run(backend);
  };
  CHECK_THROWS_WITH(run({{{7, 0, 0}, 1}}), mentions("module 7, which the geometry lacks"));
  CHECK_THROWS_WITH(run({{{1, 40, 0}, 1}}), mentions("outside the channels of module 1"));
  CHECK_THROWS_WITH(run({{{1, 0, 60}, 1}}), mentions("outside the channels of module 1"));
  for (float const value : {NAN, -1e30F, 3e7F})
    CHECK_THROWS_WITH(run({{{1, 5, 5}, 1}, {{1, 0, 0}, value}}), mentions("cell 1,"));
  CHECK_THROWS_WITH(run({{{1, 0, 0}, 2e7F}, {{1, 0, 0}, 2e7F}}), mentions("lower the gain"));
  CHECK_THROWS_WITH(run({}, ring(1025, 2048, 2048)), mentions("past the limits"));
}

TEST_CASE("clusters are those of a flood fill, with charge-weighted positions", "[pixel]") {
  FOR_EACH_BACKEND;
  double const occupancy = GENERATE(0.0, 0.03, 0.3, 0.45, 0.9);
  int const threshold = GENERATE(0, 700);
  std::mt19937 random(static_cast<unsigned>(1000 * occupancy) + threshold);
  Charges charges;
  for (int place = 0; place < 3 * 30 * 40; ++place) {
    if (std::bernoulli_distribution(occupancy)(random))
      charges[{place % 3, place / 3 % 30, place / 90}] = 1 + static_cast<int>(random() % 999);
  }
  Harness harness("PixelClusterFinder");
  give_digis(harness, charges);
  harness.set("threshold", threshold).run(backend);
  auto const found = harness.get<PixelClusters>("clusters");

  Index number = 0;
  std::map<Pixel, Index> labels;
  for (auto const& cluster : flood_fill(charges)) {
    std::array<double, 3> sums{};
    std::set<int> us;
    std::set<int> vs;
    for (auto const& pixel : cluster) {
      sums = {sums[0] + charges[pixel], sums[1] + charges[pixel] * pixel[1], sums[2] + charges[pixel] * pixel[2]};
      us.insert(pixel[1]);
      vs.insert(pixel[2]);
    }
    for (auto const& pixel : cluster) labels[pixel] = sums[0] < threshold ? -1 : number;
    if (sums[0] < threshold) continue;
    REQUIRE(number < found.size());
    CHECK(std::array{found.charge[number], found.u[number], found.v[number]} ==
          std::array{static_cast<float>(sums[0]), static_cast<float>(sums[1] / sums[0]),
                     static_cast<float>(sums[2] / sums[0])});
    CHECK(std::array<int, 5>{found.module[number], found.min_u[number], found.max_u[number], found.min_v[number],
                             found.max_v[number]} ==
          std::array{(*cluster.begin())[0], *us.begin(), *us.rbegin(), *vs.begin(), *vs.rbegin()});
    ++number;
  }
  CHECK(found.size() == number);
  CHECK(std::ranges::equal(harness.get<DigiClusters>("of_digis").cluster, labels, {}, {},
                           [](auto const& entry) { return entry.second; }));
}

TEST_CASE("a module with every channel lit, or every other, is one cluster", "[pixel]") {
  FOR_EACH_BACKEND;
  int const spacing = GENERATE(1, 2);
  Harness harness("PixelClusterFinder");
  auto const digis = harness.make<PixelDigis>("digis", 336 * 1280 / spacing);
  for (Index u = 0, i = 0; u < 336; ++u) {
    for (Index v = u % spacing; v < 1280; v += spacing, ++i) {
      set_pixel(digis, i, {5, u, v});
      digis.charge[i] = max_index;
    }
  }
  harness.run(backend);
  auto const found = harness.get<PixelClusters>("clusters");
  REQUIRE(found.size() == 1);
  CHECK(std::array{found.u[0], found.v[0]} == std::array{167.5F, 639.5F});
}

TEST_CASE("a hit has its cluster's place in space, and errors and slopes that follow its shape", "[pixel]") {
  FOR_EACH_BACKEND;
  Harness harness("PixelHitFinder");
  // One pixel; a long cluster; the same at the edge; and one too wide for a single particle.
  give_blobs(harness, {{0, 19, 19, 40, 40}, {0, 20, 21, 10, 19}, {0, 24, 25, 0, 9}, {0, 30, 35, 10, 19}}, 1, 2);
  harness.run(backend);
  auto const hits = harness.get<PixelHits>("hits");
  REQUIRE(std::ranges::equal(hits.cluster, std::vector{1, 2, 3, 0}));
  double const even = 1 / std::sqrt(12);
  CHECK(hits.x[3] == Approx(50));
  CHECK(hits.y[3] == Approx(-0.05 + 0.03));
  CHECK(hits.z[3] == Approx(2.1));
  CHECK(hits.r[3] == Approx(48));
  CHECK(hits.phi[3] == Approx(-0.02 / 48).margin(1e-6));
  CHECK(hits.error_r[3] == Approx(0).margin(1e-4));
  CHECK(hits.error_rphi[3] == Approx(0.1 * even));
  CHECK(hits.error_z[3] == Approx(0.2 * even));
  CHECK(std::array{hits.min_slope[3], hits.max_slope[3]} == std::array{0.0F, INFINITY});

  CHECK(hits.error_z[0] == Approx(0.2 * 0.2));
  CHECK(hits.min_slope[0] == Approx(7 * 0.5).epsilon(1e-3));
  CHECK(hits.max_slope[0] == Approx(11 * 0.5));
  CHECK(hits.error_z[1] == Approx(10 * 0.2 * even));
  CHECK(hits.max_slope[1] == INFINITY);
  CHECK(hits.min_slope[2] == 0);
}

TEST_CASE("the index finds each hit near an angle once, across the seam too", "[pixel]") {
  FOR_EACH_BACKEND;
  std::mt19937 random(3);
  std::vector<Blob> blobs(GENERATE(0, 2000));
  for (auto& blob : blobs) {
    auto const u = static_cast<int>(random() % 40);
    blob = {static_cast<int>(random() % 80), u, u, 5, 5};
  }
  Harness harness("PixelHitFinder");
  give_blobs(harness, blobs, 80);
  harness.run(backend);
  auto const phis = harness.get<PixelHits>("hits").phi;
  PixelHitIndex const index{harness.get<Index[]>("index")};
  REQUIRE(phis.size() == std::ssize(blobs));
  for (float const phi : {0.0F, 0.001F, -0.02F, 1.0F, 3.1415F, -3.14F}) {
    for (float const reach : {0.003F, 0.1F, 3.14F, INFINITY}) {
      std::vector<int> visits(phis.size());
      index.for_each_near(0, phi, reach, [&](Index hit) { ++visits[hit]; });
      int wrong = 0;
      for (Index hit = 0; hit < phis.size(); ++hit) {
        double const distance = std::abs(std::remainder(phis[hit] - phi, 2 * std::numbers::pi));
        wrong += visits[hit] > (distance < reach + 0.007 ? 1 : 0) || (distance < reach && visits[hit] == 0) ? 1 : 0;
      }
      CHECK(wrong == 0);
    }
  }
}
