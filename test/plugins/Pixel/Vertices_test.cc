#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "DataFormats/Pixel/interface/PixelTracks.h"
#include "HeterogeneousCore/Framework/interface/Harness.h"
#include "test/support/Backends.h"

using namespace sluice;

namespace {
  struct Track {
    float z0;
    float error;
    float beam_chi2 = 1;
  };

  void find_vertices(Harness& finder, std::vector<Track> const& tracks, Backend backend) {
    auto const out = finder.make<PixelTracks>("tracks", static_cast<Index>(tracks.size()));
    for (Index i = 0; i < out.size(); ++i) {
      out.z0[i] = tracks[i].z0;
      out.z0_error[i] = tracks[i].error;
      out.beam_chi2[i] = tracks[i].beam_chi2;
      out.pt[i] = 2;
    }
    finder.run(backend);
  }

  std::vector<Track> tracks_from(std::vector<float> const& collisions) {
    std::mt19937 random(5);
    std::vector<Track> tracks;
    for (int i = 0; i < 20; ++i) {
      for (float const z : collisions) {
        float const error = std::uniform_real_distribution(0.03F, 0.15F)(random);
        tracks.push_back({std::normal_distribution(z, error)(random), error});
      }
    }
    return tracks;
  }
}  // namespace

TEST_CASE("a vertex is the weighted mean of the tracks that belong to it", "[pixel]") {
  FOR_EACH_BACKEND;
  Harness finder("PixelVertexFinder");
  // After the first three: one measured too badly, one that misses the beam, one too far off, and a pair.
  find_vertices(finder,
                {{7.05F, 0.1F}, {7, 0.05F}, {6.9F, 0.1F}, {7, 1}, {7, 0.05F, 99}, {7.3F, 0.02F}, {1, 0.1F}, {1, 0.1F}},
                backend);
  auto const found = finder.get<PixelVertices>("vertices");
  REQUIRE(found.size() == 1);
  CHECK(found.z[0] == Approx(7 - 0.05 / 6));
  CHECK(found.z_error[0] == Approx(1 / std::sqrt(600)));
  CHECK(found.chi2[0] == Approx(1.25 - 25.0 / 600).epsilon(1e-4));
  CHECK(found.tracks[0] == 3);
  CHECK(found.sum_pt_squared[0] == 12);
  CHECK(
      std::ranges::equal(finder.get<PixelTrackVertices>("of_tracks").vertex, std::vector{0, 0, 0, -1, -1, -1, -1, -1}));
}

TEST_CASE("no tracks give no vertex, and tracks at one place give one", "[pixel]") {
  FOR_EACH_BACKEND;
  int const count = GENERATE(0, 500);
  Harness finder("PixelVertexFinder");
  find_vertices(finder, std::vector<Track>(count, {-3, 0.05F}), backend);
  CHECK(std::ranges::equal(finder.get<PixelVertices>("vertices").tracks, std::vector(count / 500, count)));
}

TEST_CASE("lone collisions give one vertex each, with pulls of about 1", "[pixel]") {
  FOR_EACH_BACKEND;
  std::vector<float> collisions(300);
  for (int i = 0; i < 300; ++i) collisions[i] = static_cast<float>(2 * i - 300);
  Harness finder("PixelVertexFinder");
  find_vertices(finder, tracks_from(collisions), backend);
  auto const found = finder.get<PixelVertices>("vertices");
  CHECK(found.size() >= 300);
  CHECK(found.size() <= 306);
  CHECK(std::ranges::is_sorted(found.z));
  double squares = 0;
  for (Index i = 0; i < found.size(); ++i) {
    squares += std::min(std::pow(std::remainder(found.z[i], 2) / found.z_error[i], 2), 9.0);
  }
  CHECK(std::sqrt(squares / found.size()) == Approx(1).margin(0.15));
}

TEST_CASE("two collisions under one peak are told apart", "[pixel]") {
  FOR_EACH_BACKEND;
  std::vector<float> collisions;
  for (int z = 0; z < 300; z += 3) {
    collisions.insert(collisions.end(), {static_cast<float>(z), static_cast<float>(z) + 0.18F});
  }
  auto const count = [&](double split_gain) {
    Harness finder("PixelVertexFinder");
    find_vertices(finder.set("split_gain", split_gain).set("separation", 0.3), tracks_from(collisions), backend);
    return finder.get<PixelVertices>("vertices").size();
  };
  CHECK(count(1e9) <= 110);
  CHECK(count(12) >= 190);
  CHECK(count(12) <= 204);
}
