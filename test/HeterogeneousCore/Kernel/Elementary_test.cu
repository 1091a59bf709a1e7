// SLUICE_MATH_SAMPLES sets how many arguments each function gets, and has the largest errors printed.

#include <cstdlib>
#include <numbers>
#include <random>

#include "HeterogeneousCore/Kernel/interface/Exponential.h"
#include "HeterogeneousCore/Kernel/interface/Hyperbolic.h"
#include "HeterogeneousCore/Kernel/interface/Power.h"
#include "HeterogeneousCore/Kernel/interface/Trigonometry.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "test/support/Evaluate.h"

using namespace sluice;

namespace {
  constexpr std::size_t functions = 19;
  constexpr std::array<char const*, functions> names{"exp",   "log",   "log1p", "asinh", "sin", "cos",  "tan",
                                                     "atan",  "asin",  "acos",  "atan2", "pow", "log2", "log10",
                                                     "hypot", "expm1", "sinh",  "cosh",  "tanh"};
  /// In units of the last place, for double; as the manual states them.
  constexpr std::array<double, functions> bounds{1.5, 1.5, 2,     2.5,   3,   3,   5, 2, 3, 3,
                                                 2.5, 1.5, 0.501, 0.501, 1.5, 2.5, 3, 2, 3};
  constexpr double float_bound = 0.501;

  template <class T>
  struct Pair {
    T x;
    T other;
  };

  template <class T>
  SLUICE_KERNEL std::array<T, functions> all_of(Pair<T> in) {
    T const x = in.x;
    return {sluice::exp(x),
            sluice::log(x),
            sluice::log1p(x),
            sluice::asinh(x),
            sluice::sin(x),
            sluice::cos(x),
            sluice::tan(x),
            sluice::atan(x),
            sluice::asin(x),
            sluice::acos(x),
            sluice::atan2(x, in.other),
            sluice::pow(x, in.other),
            sluice::log2(x),
            sluice::log10(x),
            sluice::hypot(x, in.other),
            sluice::expm1(x),
            sluice::sinh(x),
            sluice::cosh(x),
            sluice::tanh(x)};
  }

  std::array<long double, functions> reference(long double x, long double other) {
    return {std::exp(x),          std::log(x),        std::log1p(x), std::asinh(x), std::sin(x),
            std::cos(x),          std::tan(x),        std::atan(x),  std::asin(x),  std::acos(x),
            std::atan2(x, other), std::pow(x, other), std::log2(x),  std::log10(x), std::hypot(x, other),
            std::expm1(x),        std::sinh(x),       std::cosh(x),  std::tanh(x)};
  }

  /// Infinite if a NaN, an infinity or the sign of a zero is wrong.
  template <class T>
  double error_in_last_place(T value, long double exact) {
    auto const rounded = static_cast<T>(exact);
    if (std::isnan(rounded) || std::isnan(value)) return std::isnan(rounded) == std::isnan(value) ? 0 : HUGE_VAL;
    if (std::signbit(value) != std::signbit(rounded)) return HUGE_VAL;
    if (std::isinf(rounded)) return value == rounded ? 0 : HUGE_VAL;
    using Limits = std::numeric_limits<T>;
    int const exponent = std::max(std::ilogb(exact), Limits::min_exponent - 1);
    return static_cast<double>(std::ldexp(std::abs(value - exact), Limits::digits - 1 - exponent));
  }

  template <class T>
  std::vector<Pair<T>> arguments(std::size_t count) {
    using Limits = std::numeric_limits<T>;
    std::vector<T> edges;
    // The last is the double that lies nearest to a multiple of a right angle.
    for (auto const edge : {0.0L, 0.5L, 1.0L, 2.0L, 3.0L, 0x1p20L, 709.78L, 710.47L, 745.13L, 88.72L, 103.97L,
                            6381956970095103 * 0x1p797L}) {
      edges.push_back(static_cast<T>(edge));
    }
    edges.insert(edges.end(),
                 {Limits::denorm_min(), Limits::min(), Limits::max(), Limits::infinity(), Limits::quiet_NaN()});
    std::vector<Pair<T>> all;
    for (T const x : edges) {
      for (T const other : edges) all.insert(all.end(), {{x, other}, {-x, other}, {x, -other}, {-x, -other}});
    }
    std::mt19937_64 random(1);
    auto const between = [&](double low, double high) { return std::uniform_real_distribution(low, high)(random); };
    auto const draw = [&] {
      std::array const choices{std::exp2(between(Limits::min_exponent - Limits::digits, Limits::max_exponent)),
                               between(0, 1),
                               between(0, 8),
                               between(0, 750),
                               std::exp2(between(-60, 30)),
                               1 + std::exp2(between(-53, 0)) * (random() % 2 == 0 ? 1 : -1),
                               std::floor(std::exp2(between(0, 24))) * std::numbers::pi / 2};
      return static_cast<T>(choices[random() % choices.size()] * (random() % 2 == 0 ? 1 : -1));
    };
    while (all.size() < count) {
      // Of powers at random, few are neither 0, 1 nor infinite.
      T const x = draw();
      double const exponent = between(-1, 1) * Limits::max_exponent / std::log2(std::abs(x));
      all.insert(all.end(),
                 {{draw(), draw()}, {x, static_cast<T>(random() % 2 == 0 ? exponent : std::floor(exponent))}});
    }
    return all;
  }
}  // namespace

TEMPLATE_TEST_CASE("elementary functions keep their bounds over their whole range", "[math]", float, double) {
  FOR_EACH_BACKEND;
  char const* const samples = std::getenv("SLUICE_MATH_SAMPLES");
  auto const inputs = arguments<TestType>(samples ? std::stoul(samples) : 30000);
  auto const results = test::evaluate<all_of<TestType>, TestType>(backend, inputs);
  std::array<std::pair<double, std::size_t>, functions> worst{};
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    auto const exact = reference(inputs[i].x, inputs[i].other);
    for (std::size_t f = 0; f < functions; ++f) {
      worst[f] = std::max(worst[f], {error_in_last_place(results[i][f], exact[f]), i});
    }
  }
  for (std::size_t f = 0; f < functions; ++f) {
    auto const [x, other] = inputs[worst[f].second];
    auto const finding = fmt::format("{}: {:.4f} at {}, {}", names[f], worst[f].first, x, other);
    if (samples) fmt::print("{}\n", finding);
    INFO(finding);
    CHECK(worst[f].first <= (sizeof(TestType) == sizeof(float) ? float_bound : bounds[f]));
  }
}
