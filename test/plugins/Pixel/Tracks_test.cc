#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>
#include <random>
#include <set>

#include "DataFormats/Pixel/interface/PixelHits.h"
#include "DataFormats/Pixel/interface/PixelTracks.h"
#include "test/plugins/Pixel/Helices.h"
#include "test/support/Backends.h"

using namespace sluice;
using test::Helices;
using test::Lists;

namespace {
  void give_to_doublet_finder(Harness& finder, Helices const& event) {
    event.give_hits(finder);
    event.give_index(finder);
    event.give_pairs(finder);
  }

  std::multiset<std::pair<Index, Index>> doublets_of(Harness const& finder) {
    auto const table = finder.get<PixelDoublets>("doublets");
    std::multiset<std::pair<Index, Index>> doublets;
    for (Index i = 0; i < table.size(); ++i) doublets.emplace(table.inner[i], table.outer[i]);
    return doublets;
  }

  Lists chains_in(Helices const& event, Backend backend) {
    Harness finder("PixelDoubletFinder");
    give_to_doublet_finder(finder, event);
    finder.run(backend);
    Harness automaton("PixelCellularAutomaton");
    event.give_hits(automaton);
    event.give_pairs(automaton);
    auto const from = finder.get<PixelDoublets>("doublets");
    auto const to = automaton.make<PixelDoublets>("doublets", from.size());
    std::ranges::copy(from.inner, to.inner.begin());
    std::ranges::copy(from.outer, to.outer.begin());
    for (auto const* const name : {"first_of_hit", "first_of_layer"}) {
      auto const firsts = finder.get<Index[]>(name);
      std::ranges::copy(firsts, automaton.make<Index[]>(name, firsts.size()).begin());
    }
    automaton.run(backend);
    return test::lists_of(automaton, "chains");
  }

  Lists true_chains(Helices const& event) {
    Lists chains;
    for (auto const& particle : event.particles) chains.push_back(particle.chain);
    return chains;
  }

  void give_to_fitter(Harness& fitter, Helices const& event, Lists const& chains) {
    event.give_hits(fitter);
    event.give_index(fitter);
    test::give_lists(fitter, "chains", chains);
  }

  /// Tracks of 1 GeV that differ in their hits alone.
  PixelTracks::View give_to_cleaner(Harness& cleaner, Lists const& lists) {
    constexpr Index hit_count = 4000;
    std::ranges::fill(cleaner.make<PixelHits>("hits", hit_count).x, 0);
    test::give_lists(cleaner, "track_hits", lists);
    auto const tracks = cleaner.make<PixelTracks>("tracks", static_cast<Index>(lists.size()));
    for (auto const& column : {tracks.eta, tracks.phi, tracks.d0, tracks.z0, tracks.pt_error, tracks.eta_error,
                               tracks.phi_error, tracks.d0_error, tracks.z0_error, tracks.chi2, tracks.beam_chi2}) {
      std::ranges::fill(column, 0);
    }
    std::ranges::fill(tracks.pt, 1);
    std::ranges::fill(tracks.charge, 1);
    std::ranges::fill(tracks.ndf, 1);
    return tracks;
  }

  std::vector<Index> sorted(std::vector<Index> hits) {
    std::ranges::sort(hits);
    return hits;
  }
}  // namespace

TEST_CASE("each step of a helix is a doublet, once, and a slower one's is none", "[pixel]") {
  FOR_EACH_BACKEND;
  // With the noise, many hits have more partners than they can note while counting.
  Helices const event({.tesla = GENERATE(2.0F, -3.8F), .noise_hits = GENERATE(0, 20'000)});
  Harness finder("PixelDoubletFinder");
  give_to_doublet_finder(finder, event);
  finder.run(backend);
  auto const doublets = doublets_of(finder);
  int wrong = 0;
  for (auto const& particle : event.particles) {
    for (std::size_t i = 1; i < particle.chain.size(); ++i) {
      wrong += doublets.count({particle.chain[i - 1], particle.chain[i]}) == 1 ? 0 : 1;
    }
  }
  CHECK(wrong == 0);
  CHECK(std::ranges::adjacent_find(doublets) == doublets.end());

  finder.set("min_pt", 3.0).set("max_d0", 0.0).run(backend);
  auto const stiff = doublets_of(finder);
  for (auto const& particle : event.particles) {
    if (std::abs(particle.eta) > 1 || std::abs(particle.pt - 3) < 1) continue;
    CHECK(stiff.contains({particle.chain[1], particle.chain[2]}) == (particle.pt > 3));
  }
}

TEST_CASE("an event with more doublets than the limit fails, and says how many", "[pixel]") {
  FOR_EACH_BACKEND;
  Harness finder("PixelDoubletFinder");
  give_to_doublet_finder(finder, Helices({}));
  finder.run(backend);
  Index const count = finder.get<PixelDoublets>("doublets").size();
  CHECK(finder.set("max_doublets", count).run(backend));
  CHECK_THROWS_WITH(finder.set("max_doublets", count - 1).run(backend),
                    mentions(std::to_string(count) + " doublets, and max_doublets is"));
}

TEST_CASE("the automaton follows helices through noise, to their last layer", "[pixel]") {
  FOR_EACH_BACKEND;
  Helices const event(
      {.max_eta = 3.3F, .beam_x = 0.5F, .d0_spread = GENERATE(0.0F, 0.1F), .overlaps = 0, .noise_hits = 5000});
  auto const chains = chains_in(event, backend);
  std::set const found(chains.begin(), chains.end());
  auto const whole = std::ranges::count_if(event.particles, [&](auto const& one) { return found.contains(one.chain); });
  CHECK(whole >= 0.985 * event.particles.size());
  CHECK(std::ranges::count_if(chains, [&](auto const& chain) { return event.hits[chain[1]].particle < 0; }) < 10);
}

TEST_CASE("no hits, and noise alone, give no chains", "[pixel]") {
  FOR_EACH_BACKEND;
  CHECK(chains_in(Helices({.particles = 0, .noise_hits = GENERATE(0, 1000)}), backend).empty());
}

TEST_CASE("the fit's pulls have a mean near 0 and a width near 1", "[pixel]") {
  FOR_EACH_BACKEND;
  auto const settings =
      GENERATE(Helices::Settings{.particles = 2000},
               Helices::Settings{.particles = 2000, .seed = 2, .tesla = -3.8F, .min_pt = 0.3F, .beam_x = -1},
               Helices::Settings{.particles = 2000, .seed = 3, .min_pt = 20, .max_eta = 1},
               Helices::Settings{.particles = 2000, .seed = 4, .max_eta = 3.3F, .material_grows_with_path = false},
               Helices::Settings{.particles = 2000, .seed = 5, .d0_spread = 0.1F});
  INFO("seed " << settings.seed);
  Helices const event(settings);
  Harness fitter("PixelTrackFitter");
  give_to_fitter(fitter, event, true_chains(event));
  if (settings.d0_spread > 0) fitter.set("max_beam_chi2", 0.0);
  fitter.run(backend);
  auto const fits = fitter.get<PixelTracks>("tracks");
  auto const hits = test::lists_of(fitter, "track_hits");

  std::map<std::string, std::vector<double>> pulls;
  double chi2 = 0;
  double ndf = 0;
  int whole = 0;
  for (Index i = 0; i < fits.size(); ++i) {
    auto const& truth = event.particles[i];
    if (hits[i].empty()) continue;
    whole += sorted(hits[i]) == truth.hits ? 1 : 0;
    double const pt = fits.pt[i];
    pulls["q/pt"].push_back((fits.charge[i] / pt - truth.charge / truth.pt) / (fits.pt_error[i] / (pt * pt)));
    pulls["eta"].push_back((fits.eta[i] - truth.eta) / fits.eta_error[i]);
    pulls["phi"].push_back(std::remainder(fits.phi[i] - truth.phi, 2 * std::numbers::pi) / fits.phi_error[i]);
    pulls["d0"].push_back((fits.d0[i] - truth.d0) / fits.d0_error[i]);
    pulls["z0"].push_back((fits.z0[i] - truth.z0) / fits.z0_error[i]);
    if (settings.d0_spread == 0) pulls["beam"].push_back(std::copysign(std::sqrt(fits.beam_chi2[i]), fits.d0[i]));
    chi2 += fits.chi2[i];
    ndf += fits.ndf[i];
  }
  CHECK(whole >= 0.99 * event.particles.size());
  CHECK(chi2 / ndf == Approx(1).margin(0.1));
  for (auto const& entry : pulls) {
    INFO(entry.first);
    auto const& all = entry.second;
    CHECK(std::reduce(all.begin(), all.end()) / all.size() == Approx(0).margin(0.1));
    CHECK(std::sqrt(std::inner_product(all.begin(), all.end(), all.begin(), 0.0) / all.size()) ==
          Approx(1).margin(0.1));
  }
}

TEST_CASE("a stray last hit is dropped, and a chain that stays bad is left without hits", "[pixel]") {
  FOR_EACH_BACKEND;
  Helices const event({.particles = 100, .max_eta = 1, .overlaps = 0, .noise_hits = 100});
  auto const& own = event.particles[0].chain;
  Lists chains{own, own, own, {}};
  chains[1].push_back(static_cast<Index>(event.hits.size()) - 1);
  chains[2][1] = event.particles[1].chain[1];
  Harness fitter("PixelTrackFitter");
  give_to_fitter(fitter, event, chains);
  fitter.run(backend);
  CHECK(test::lists_of(fitter, "track_hits") == Lists{own, own, {}, {}});
}

TEST_CASE("a track just below min_pt keeps its hits from a worse one above it", "[pixel]") {
  FOR_EACH_BACKEND;
  Harness cleaner("PixelTrackCleaner");
  auto const tracks = give_to_cleaner(cleaner, {{0, 1, 2, 3, 4}, {0, 1, 2, 3}, {5, 6, 7, 8, 9}, {5, 6, 7, 8}});
  std::ranges::copy(std::array{0.55F, 0.65F, 0.3F, 0.65F}, tracks.pt.begin());
  std::ranges::fill(tracks.pt_error, 0.05F);
  cleaner.run(backend);
  CHECK(test::lists_of(cleaner, "track_hits") == Lists{{5, 6, 7, 8}});
}

TEST_CASE("tracks that take more rounds to settle than the limit fail their event", "[pixel][failing-check]") {
  FOR_EACH_BACKEND;
  // Each shares a hit with the one before it, so a round settles two.
  Lists ladder;
  for (Index i = 0; i < 20; ++i) ladder.push_back({3 * i, 3 * i + 1, 3 * i + 2, 3 * i + 3});
  Harness cleaner("PixelTrackCleaner");
  give_to_cleaner(cleaner, ladder);
  cleaner.set("max_rounds", 10).run(backend);
  CHECK(cleaner.get<PixelTracks>("tracks").size() == 10);
  CHECK_THROWS_WITH(cleaner.set("max_rounds", 9).run(backend), mentions("2 of its tracks still compete"));
}

TEST_CASE("the cleaner keeps what taking the tracks one by one, best first, would keep", "[pixel]") {
  FOR_EACH_BACKEND;
  Index const count = GENERATE(0, 1, 300, 3000);
  bool const is_ladder = GENERATE(false, true);
  constexpr Index hit_count = 4000;
  std::mt19937 random(count);
  Harness cleaner("PixelTrackCleaner");
  Lists lists(count);
  for (Index i = 0; i < count; ++i) {
    // On a ladder each track must wait for the one before it, which takes the most rounds.
    auto const first = is_ladder ? i % 300 * 3 : static_cast<Index>(random() % (hit_count - 8));
    lists[i].resize(is_ladder ? 4 : random() % 8);
    std::iota(lists[i].begin(), lists[i].end(), first);
  }
  auto const tracks = give_to_cleaner(cleaner, lists);
  for (Index i = 0; i < count; ++i) {
    tracks.pt[i] = is_ladder || random() % 10 > 0 ? 1 : 0.1F;
    tracks.chi2[i] = is_ladder ? 1 : static_cast<float>(random() % 20);
    tracks.beam_chi2[i] = is_ladder ? 1 : static_cast<float>(random() % 50);
    tracks.ndf[i] = i;
  }
  cleaner.run(backend);

  auto const quality = [&](Index i) {
    return 10.0 * static_cast<int>(lists[i].size()) - tracks.chi2[i] - std::min(tracks.beam_chi2[i], 30.0F);
  };
  std::vector<Index> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), quality);
  std::set<Index> taken;
  std::set<Index> kept;
  for (Index const i : order) {
    if (quality(i) <= 0 || tracks.pt[i] < 0.6F) continue;
    if (std::ranges::any_of(lists[i], [&](Index hit) { return taken.contains(hit); })) continue;
    taken.insert(lists[i].begin(), lists[i].end());
    kept.insert(i);
  }
  CHECK(std::ranges::equal(cleaner.get<PixelTracks>("tracks").ndf, kept));
  CHECK(std::ranges::equal(test::lists_of(cleaner, "track_hits"), kept, {}, {}, [&](Index i) { return lists[i]; }));
}
