#include "test/plugins/Clue/BruteForceClue.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace sluice::test {
  namespace {
    constexpr float infinity = std::numeric_limits<float>::infinity();

    float separation(double a, double b, float period) {
      if (period == 0) return static_cast<float>(a) - static_cast<float>(b);
      float const apart = std::fmod(
          std::abs(std::fmod(static_cast<float>(a), period) - std::fmod(static_cast<float>(b), period)), period);
      return std::min(apart, period - apart);
    }
  }  // namespace

  Event brute_force_clue(Event const& hits, ClueParameters const& p) {
    auto const& x = hits.at("x");
    auto const& y = hits.at("y");
    auto const& layer = hits.at("layer");
    auto const& weight = hits.at("weight");
    auto const count = static_cast<int>(x.size());
    auto const squared_distance = [&](int i, int j) {
      float const dx = separation(x[i], x[j], p.period_x);
      float const dy = separation(y[i], y[j], p.period_y);
      return layer[i] == layer[j] ? dx * dx + dy * dy : infinity;
    };

    std::vector<double> rho(count), delta(count), nearest(count, -1), is_seed(count), cluster(count, -1);
    for (int i = 0; i < count; ++i) {
      double neighbours = 0;
      for (int j = 0; j < count; ++j) {
        if (j != i && squared_distance(i, j) <= p.dc * p.dc) neighbours += weight[j];
      }
      rho[i] = static_cast<float>(weight[i] + p.neighbour_weight * neighbours);
    }

    float const reach = std::max(p.seed_distance, p.outlier_distance);
    std::vector<bool> follows(count);
    int seeds = 0;
    for (int i = 0; i < count; ++i) {
      float least = infinity;
      for (int j = 0; j < count; ++j) {
        if (rho[j] < rho[i] || (rho[j] == rho[i] && j <= i)) continue;
        if (float const distance = squared_distance(i, j); distance <= reach * reach && distance < least) {
          least = distance;
          nearest[i] = j;
        }
      }
      delta[i] = std::sqrt(least);
      is_seed[i] = rho[i] >= p.rhoc && least > p.seed_distance * p.seed_distance;
      bool const is_outlier = rho[i] < p.rhoc && least > p.outlier_distance * p.outlier_distance;
      follows[i] = is_seed[i] == 0 && !is_outlier;
      if (is_seed[i] != 0) cluster[i] = seeds++;
    }

    for (int i = 0; i < count; ++i) {
      int head = i;
      while (follows[head]) head = static_cast<int>(nearest[head]);
      cluster[i] = cluster[head];
    }
    return {{"rho", rho}, {"delta", delta}, {"nearest_higher", nearest}, {"is_seed", is_seed}, {"cluster", cluster}};
  }
}  // namespace sluice::test
