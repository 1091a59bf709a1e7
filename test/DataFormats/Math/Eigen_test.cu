#include <random>

#include "HeterogeneousCore/Table/interface/DeclareTable.h"
#include "test/DataFormats/Math/EigenFilter.h"
#include "test/support/Evaluate.h"

namespace eigen_test {
  using namespace sluice;

  using Square = Matrix<float, 2, 2>;

  SLUICE_KERNEL void square_twice(Team<Square> team, Square given, Square* out) {
    team.once([&] { team.shared() = to_matrix(to_eigen(given) * to_eigen(given)); });
    team.once([&] { *out = to_matrix(to_eigen(team.shared()) * to_eigen(team.shared())); });
  }

  SLUICE_TABLE(Turns, (Eigen::Matrix<float, 2, 1>, point), (Eigen::Matrix2f, turn));

  SLUICE_KERNEL void turn_in_place(Index, Turns::View table) {
    table.point[0] = table.turn[0] * table.point[0];
    table.point[1] = table.point[0];
    auto copy = table.point[0];
    copy = table.turn[0] * copy;
    copy *= 2;
    table.point[1](1) += copy.x();
    table.turn[1] = table.turn[0].transpose();
  }

  TEST_CASE("a writable column of Eigen's matrices behaves like an array of them", "[math]") {
    FOR_EACH_BACKEND;
    Queue queue{Device(backend)};
    auto const cells = queue.make<float>(12);
    // Two rows of point_0, point_1, turn_0_0, turn_0_1, turn_1_0 and turn_1_1.
    queue.upload(cells, std::vector<float>{3, 0, 5, 0, 0, 0, -1, 0, 1, 0, 0, 0});
    auto const table =
        Turns::Handle::at(2, 0, [&](int column, auto) { return cells.subspan(2 * column, 2).address(); });
    queue.launch<turn_in_place>(1, table);
    CHECK(queue.read(cells) == std::vector<float>{-5, -5, 3, -3, 0, 0, -1, 1, 1, -1, 0, 0});
  }

  TEST_CASE("a Kalman filter in Eigen gives the same bytes from each compiler and on each back end", "[math]") {
    FOR_EACH_BACKEND;
    std::mt19937 random(1);
    std::vector<Problem> problems(300);
    for (auto& problem : problems) {
      std::array<float, sizeof(Problem) / sizeof(float)> cells{};  // NOLINT(bugprone-sizeof-expression)
      for (float& cell : cells) cell = std::uniform_real_distribution<float>(-1, 1)(random);
      problem = sluice::bit_cast<Problem>(cells);
    }
    auto const answers = test::evaluate<filter, float>(backend, problems);
    int differences = 0;
    int wrong = 0;
    for (std::size_t i = 0; i < problems.size(); ++i) {
      using Bytes = std::array<std::byte, sizeof(Answer)>;
      differences +=
          sluice::bit_cast<Bytes>(answers[i]) == sluice::bit_cast<Bytes>(filter_without_nvcc(problems[i])) ? 0 : 1;
      // With a hit's variance of 1, what is left of the residual is its weighted form, which gives the same chi2.
      auto const& [state, step, projection, hit] = problems[i];
      Eigen::Vector3f const before = to_eigen(hit) - to_eigen(projection) * (to_eigen(step) * to_eigen(state));
      Eigen::Vector3f const after = to_eigen(hit) - to_eigen(projection) * to_eigen(answers[i].state);
      auto const chi2 = Approx(answers[i].chi2).epsilon(1e-3);
      wrong += before.dot(after) == chi2 && answers[i].chi2_by_cofactors == chi2 ? 0 : 1;
    }
    CHECK(differences == 0);
    CHECK(wrong == 0);
    CHECK(size_of_mixed_without_nvcc() == sizeof(Mixed));
  }

  TEST_CASE("a Matrix carries Eigen's values as a parameter, in a team's memory and in an array", "[math]") {
    FOR_EACH_BACKEND;
    Queue queue{Device(backend)};
    auto const out = queue.make<Square>(1);
    queue.launch_teams<square_twice>(1, to_matrix(Eigen::Matrix2f{{1, 2}, {0, 1}}), out);
    CHECK(std::to_array(queue.read(out)[0].cells) == std::array<float, 4>{1, 8, 0, 1});
  }
}  // namespace eigen_test
