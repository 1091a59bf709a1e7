#include "DataFormats/Math/interface/FastAngle.h"

#include <random>

#include "test/support/Evaluate.h"

using namespace sluice;

namespace {
  constexpr double pi = std::numbers::pi;
  constexpr double step = 2 * pi / 65536;

  struct Point {
    float y;
    float x;
  };

  SLUICE_KERNEL std::array<float, 7> angles_of(Point p) {
    return {fast_atan2<3>(p.y, p.x),  fast_atan2<5>(p.y, p.x),  fast_atan2<7>(p.y, p.x),        fast_atan2<9>(p.y, p.x),
            fast_atan2<11>(p.y, p.x), fast_atan2<13>(p.y, p.x), Angle16::of(p.y, p.x).radians()};
  }

  SLUICE_KERNEL float through_steps(float angle) { return Angle16::from_radians(angle).radians(); }

  double distance(double a, double b) { return std::abs(std::remainder(a - b, 2 * pi)); }
}  // namespace

TEST_CASE("each fast angle keeps its bound all round the circle, at any distance", "[math]") {
  FOR_EACH_BACKEND;
  constexpr std::array bounds{6.2e-3, 7.1e-4, 9.2e-5, 1.3e-5, 2.2e-6, 6.5e-7, 0.7 * step};
  constexpr float most = std::numeric_limits<float>::max();
  std::vector<Point> points{{0, 0}, {0, -1}, {-0.0F, -1}, {1, 0}, {-1, -0.0F}, {most, -most}, {1e-45F, most}};
  std::mt19937 random(1);
  constexpr int count = 1 << 17;
  for (int i = 0; i < count; ++i) {
    double const radius = std::exp2(std::uniform_real_distribution(-140.0, 127.0)(random));
    double const angle = 2 * pi * i / count;
    points.push_back({static_cast<float>(radius * std::sin(angle)), static_cast<float>(radius * std::cos(angle))});
  }
  auto const results = test::evaluate<angles_of, float>(backend, points);
  for (std::size_t way = 0; way < bounds.size(); ++way) {
    double worst = 0;
    for (std::size_t i = 0; i < points.size(); ++i) {
      double const error = distance(results[i][way], std::atan2(double{points[i].y}, double{points[i].x}));
      worst = std::isnan(error) ? HUGE_VAL : std::max(worst, error);
    }
    CHECK(worst <= bounds[way]);
    CHECK(worst > bounds[way] * 0.7);
  }
}

TEST_CASE("a 16-bit angle is the nearest step, and wraps around", "[math]") {
  FOR_EACH_BACKEND;
  std::vector<float> angles;
  for (int i = -5000; i < 5000; ++i) angles.push_back(0.0137F * static_cast<float>(i));
  auto const results = test::evaluate<through_steps, float>(backend, angles);
  double worst = 0;
  for (std::size_t i = 0; i < angles.size(); ++i) worst = std::max(worst, distance(results[i], angles[i]));
  CHECK(worst <= 0.502 * step);
  CHECK(test::evaluate<through_steps, float>(backend, std::vector{NAN, INFINITY, 1e30F}) ==
        std::vector{0.0F, 0.0F, 0.0F});
  CHECK(Angle16::of(0, -1).steps == -32768);
  CHECK((Angle16{-32760} - Angle16{32760}).steps == 16);
  CHECK((Angle16{32767} + Angle16{1}).steps == -32768);
}
