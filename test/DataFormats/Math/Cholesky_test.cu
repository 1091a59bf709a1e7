#include "DataFormats/Math/interface/Cholesky.h"

#include <random>

#include "test/support/Evaluate.h"

using namespace sluice;

namespace {
  template <class T, int N>
  struct Problem {
    SymmetricMatrix<T, N> matrix;
    Vector<T, N> right;
  };

  template <class T, int N>
  struct Answer {
    T ok;
    SymmetricMatrix<T, N> inverse;
    Vector<T, N> solution;
  };

  template <class T, int N>
  SLUICE_KERNEL Answer<T, N> answer(Problem<T, N> problem) {
    Cholesky const factors(problem.matrix);
    return {factors.ok() ? T{1} : T{0}, factors.inverse(), factors.solve(problem.right)};
  }

  /// The sum of `rank` random dyads and a ridge, with each row in a unit of its own.
  template <class T, int N>
  Problem<T, N> make_problem(std::mt19937& random, int rank, long double ridge) {
    std::normal_distribution<long double> normal;
    std::array<long double, N> units{};
    for (auto& unit : units) unit = std::exp(3 * normal(random));
    std::vector<std::array<long double, N>> dyads(rank);
    for (auto& dyad : dyads) std::ranges::generate(dyad, [&] { return normal(random); });
    Problem<T, N> problem{};
    for (int i = 0; i < N; ++i) {
      problem.right[i] = static_cast<T>(units[i] * normal(random));
      for (int j = 0; j <= i; ++j) {
        long double sum = i == j ? ridge : 0;
        for (auto const& dyad : dyads) sum += dyad[i] * dyad[j];
        problem.matrix(i, j) = static_cast<T>(units[i] * units[j] * sum);
      }
    }
    return problem;
  }

  /// Gauss and Jordan's elimination, in long double.
  template <class T, int N>
  std::array<std::array<long double, N>, N> reference_inverse(SymmetricMatrix<T, N> const& matrix) {
    std::array<std::array<long double, N>, N> cells{};
    for (int i = 0; i < N * N; ++i) cells[i / N][i % N] = matrix(i / N, i % N);
    for (int pivot = 0; pivot < N; ++pivot) {
      auto const divisor = std::exchange(cells[pivot][pivot], 1);
      for (auto& cell : cells[pivot]) cell /= divisor;
      for (int row = 0; row < N; ++row) {
        if (row == pivot) continue;
        auto const factor = std::exchange(cells[row][pivot], 0);
        for (int column = 0; column < N; ++column) cells[row][column] -= factor * cells[pivot][column];
      }
    }
    return cells;
  }

  /// The largest error of the inverse and the solution, in the manual's terms.
  template <class T, int N>
  long double scaled_error(Problem<T, N> const& problem, Answer<T, N> const& found) {
    auto const inverse = reference_inverse(problem.matrix);
    long double condition = 0;
    long double worst = 0;
    for (int i = 0; i < N; ++i) {
      condition = std::max(condition, problem.matrix(i, i) * inverse[i][i]);
      long double solution = 0;
      long double solution_scale = 0;
      for (int j = 0; j < N; ++j) {
        auto const scale = std::sqrt(inverse[i][i] * inverse[j][j]);
        worst = std::max(worst, std::abs(found.inverse(i, j) - inverse[i][j]) / scale);
        solution += inverse[i][j] * problem.right[j];
        solution_scale += scale * std::abs(problem.right[j]);
      }
      worst = std::max(worst, std::abs(found.solution[i] - solution) / solution_scale);
    }
    return found.ok == 1 ? worst / (N * condition * std::numeric_limits<T>::epsilon()) : HUGE_VALL;
  }

  template <class T, int N>
  void check_size(Backend backend) {
    INFO("of size " << N);
    std::mt19937 random(N);
    std::vector<Problem<T, N>> sound;
    std::vector<Problem<T, N>> unsound;
    for (int i = 0; i < (N <= 6 ? 500 : 100); ++i) {
      sound.push_back(make_problem<T, N>(random, i % (N + 1), std::pow(sizeof(T) == 4 ? 0.2L : 0.005L, i % 5)));
      unsound.push_back(make_problem<T, N>(random, i % N, i % 7 == 0 ? -0.01L : 0));
    }
    for (T const cell : {std::numeric_limits<T>::quiet_NaN(), std::numeric_limits<T>::infinity()}) {
      for (int column = 0; column < N; ++column) unsound.emplace_back(sound.back()).matrix(N - 1, column) = cell;
    }
    auto const answers = test::evaluate<answer<T, N>, T>(backend, sound);
    long double worst = 0;
    for (std::size_t i = 0; i < sound.size(); ++i) worst = std::max(worst, scaled_error(sound[i], answers[i]));
    CHECK(worst <= 3);
    CHECK(std::ranges::all_of(test::evaluate<answer<T, N>, T>(backend, unsound), [](auto const& found) {
      return found.ok == 0 && std::isnan(found.inverse(0, 0)) && std::isnan(found.solution[N - 1]);
    }));
  }
}  // namespace

TEMPLATE_TEST_CASE("Cholesky inverts and solves within its bound, and knows a singular matrix", "[math]", float,
                   double) {
  FOR_EACH_BACKEND;
  [&]<int... Sizes>(std::integer_sequence<int, Sizes...>) {
    (check_size<TestType, Sizes>(backend), ...);
  }(std::integer_sequence<int, 1, 2, 3, 4, 5, 6, 9, 16>());
}
