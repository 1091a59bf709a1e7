#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "test/plugins/Clue/BruteForceClue.h"
#include "test/support/Backends.h"

using namespace sluice;
using test::ClueParameters;
using test::Event;

namespace {
  Event no_hits() { return {{"x", {}}, {"y", {}}, {"layer", {}}, {"weight", {}}}; }

  void add_hit(Event& event, double x, double y, int layer = 0, double weight = 1) {
    event["x"].push_back(static_cast<float>(x));
    event["y"].push_back(static_cast<float>(y));
    event["layer"].push_back(layer);
    event["weight"].push_back(static_cast<float>(weight));
  }

  std::vector<Event> cluster(std::vector<Event> const& events, ClueParameters const& p, test::Setup const& setup) {
    auto const modules = fmt::format(
        "out = {{type = 'Collect', inputs = ['clue']}}\n"
        "clue = {{type = 'Clue', hits = 'source', dc = {:e}, rhoc = {:e}, seed_distance = {:e}, "
        "outlier_distance = {:e}, neighbour_weight = {}, period_x = {:.17e}, period_y = {:.17e}}}",
        p.dc, p.rhoc, p.seed_distance, p.outlier_distance, p.neighbour_weight, p.period_x, p.period_y);
    return test::run(modules, events, setup).events;
  }

  void require_as_brute_force(std::vector<Event> const& events, ClueParameters const& parameters,
                              test::Setup const& setup) {
    auto const found = cluster(events, parameters, setup);
    REQUIRE(found.size() == events.size());
    for (std::size_t event = 0; event < events.size(); ++event) {
      for (auto const& column : test::brute_force_clue(events[event], parameters)) {
        CAPTURE(event, column.first);
        REQUIRE(found[event].at(column.first) == column.second);
      }
    }
  }

  template <class T>
  T one_of(std::mt19937& random, std::initializer_list<T> choices) {
    return choices.begin()[random() % choices.size()];
  }

  /// On a lattice, hits coincide and distances tie. Weights stay within 2^20 of each other, so their sums are exact.
  Event random_event(std::mt19937& random) {
    auto event = no_hits();
    double const side = one_of(random, {0.0, 8.0, 40.0, 150.0});
    double const origin = one_of(random, {0.0, -side / 2, 12345.0, -3e7});
    bool const on_lattice = random() % 2 == 0;
    double const lowest_weight = one_of(random, {1.0, 0.01, -2.0});
    auto const coordinate = [&] {
      double const value = origin + side * std::generate_canonical<double, 32>(random);
      return on_lattice ? std::round(value) : value;
    };
    for (int hits = one_of(random, {0, 1, 2, 30, 250}); hits > 0; --hits) {
      double const weight = lowest_weight == 1 ? 1 : lowest_weight + static_cast<double>(random() % 500) / 100;
      double const x = coordinate();
      add_hit(event, x, coordinate(), one_of(random, {0, 0, 0, 0, -7, INT32_MAX}), weight);
    }
    return event;
  }

  int cluster_count(Event const& event) { return static_cast<int>(std::ranges::max(event.at("cluster"))) + 1; }
}  // namespace

TEST_CASE("CLUE agrees with brute force on random events") {
  FOR_EACH_BACKEND;
  auto const seed = GENERATE(range(0, 40));
  CAPTURE(seed);
  std::mt19937 random(seed);
  ClueParameters parameters{one_of(random, {0.25F, 2.0F, 5.0F, 30.0F}), one_of(random, {0.0F, 2.0F, 4.5F}),
                            one_of(random, {0.0F, 1.0F, 5.0F, 60.0F}), one_of(random, {0.0F, 3.0F, 10.0F, 25.0F}),
                            one_of(random, {0.5, 1.0, 0.3})};
  if (seed % 3 == 0) {
    parameters.period_x = one_of(random, {0.0F, 6.2831855F, 40.0F, 150.0F});
    parameters.period_y = one_of(random, {0.0F, 11.0F, 40.0F});
  }
  std::vector<Event> events(12);
  for (auto& event : events) event = random_event(random);
  require_as_brute_force(events, parameters, {backend, one_of(random, {1, 5, 12})});
}

TEST_CASE("a cluster across the seam of an angle is one cluster") {
  FOR_EACH_BACKEND;
  auto event = no_hits();
  for (double const angle : {3.05, 3.1, -3.1, -3.05}) add_hit(event, 1, angle);
  ClueParameters parameters{0.1F, 1, 0.1F, 0.1F};
  CHECK(cluster_count(cluster({event}, parameters, {backend})[0]) == 2);
  parameters.period_y = 6.2831855F;
  CHECK(cluster_count(cluster({event}, parameters, {backend})[0]) == 1);
}

TEST_CASE("any finite coordinate is in range") {
  FOR_EACH_BACKEND;
  auto event = no_hits();
  for (double const far : {3e38, -3e38, 5.37e9, 5.38e9, -5.37e9, 1e20, 1e-40}) {
    for (int i = 0; i < 4; ++i) add_hit(event, far, 3 * i);
    add_hit(event, far, far);
    add_hit(event, far, far);
  }
  require_as_brute_force({event}, {}, {backend});
  require_as_brute_force({event}, {.dc = 1e-3F, .rhoc = 1, .seed_distance = 1e15F}, {backend});
}

TEST_CASE("no number of hits in one tile is too many") {
  FOR_EACH_BACKEND;
  auto event = no_hits();
  for (int i = 0; i < 1500; ++i) add_hit(event, 1, 1);
  require_as_brute_force({event}, {}, {backend});
}

TEST_CASE("the order of a density's sum is the same everywhere, also where it matters") {
  FOR_EACH_BACKEND;
  std::mt19937 random(1);
  auto event = no_hits();
  for (int i = 0; i < 600; ++i) {
    // Huge weights that cancel swallow whichever small ones are added between them.
    auto const x = static_cast<double>(random() % 40);
    add_hit(event, x, 0, 0, 1e17);
    add_hit(event, x, 0, 0, 1.7);
    add_hit(event, x, 0, 0, -1e17);
  }
  auto const reference = cluster({event}, {}, {Backend::cpu, 1, 1})[0];
  for (auto const& found : cluster({event, event, event}, {}, {backend})) CHECK((found == reference));
}

// A method that is quadratic in any of these would take minutes or hours.
TEST_CASE("long chains, far hits and wide searches stay cheap") {
  FOR_EACH_BACKEND;
  constexpr int hits = 200000;
  auto line = no_hits();
  for (int i = 0; i < hits; ++i) add_hit(line, i, 0, 0, i + 1);

  SECTION("each hit follows the next, beside one far away") {
    add_hit(line, 1e30, -1e30);
    auto const found = cluster({line}, {.dc = 0.75F, .seed_distance = 1.5F, .outlier_distance = 1.5F}, {backend})[0];
    CHECK(std::ranges::count(found.at("cluster"), 0) == hits);
    CHECK(found.at("nearest_higher")[hits / 2] == 100001);
    CHECK(found.at("cluster").back() == -1);
  }
  SECTION("no hit has a neighbour, and the search reaches them all") {
    auto const found = cluster({line}, {.dc = 0.25F, .seed_distance = 1e6F}, {backend})[0];
    CHECK(std::ranges::count(found.at("cluster"), 0) == hits);
  }
  SECTION("all hits lie far out, on round coordinates") {
    CHECK(cluster_count(cluster({line}, {1e-9F, 0, 1e-9F, 1e-9F}, {backend})[0]) == hits);
  }
  SECTION("layers differ only in their high bits") {
    for (int i = 0; i < hits; ++i) {
      line["layer"][i] = i / 100 << 20;
      line["x"][i] = i % 100 * 20;
    }
    CHECK(cluster_count(cluster({line}, {}, {backend})[0]) == hits - 4);
  }
  SECTION("each hit has a layer of its own") {
    line["layer"] = line["weight"];
    line["x"] = line["y"];
    CHECK(cluster_count(cluster({line}, {}, {backend})[0]) == hits - 4);
  }
}
