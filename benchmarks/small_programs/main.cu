// small_kernels SIZE...: prints, as JSON, the seconds that the manual's six small kernels take on `cpu`, and those of
// OpenMP loops on the same memory. Bind it to the cores that both are to use.

#include <chrono>
#include <cstdio>
#include <functional>
#include <random>

#include "HeterogeneousCore/Launch/interface/Queue.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "benchmarks/small_programs/OpenMp.h"
#include "docs/examples/SmallKernels.h"

namespace {
  using namespace sluice;

  double seconds_for(std::function<void()> const& run) {
    auto const start = std::chrono::steady_clock::now();
    run();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

  /// Each gives a number by which its result is known.
  void compare(std::string_view name, Index size, std::function<double()> const& own,
               std::function<double()> const& peer) {
    double best[2] = {1e9, 1e9};
    double results[2] = {};
    for (Index round = 0; round < max(7, (1 << 26) / size); ++round) {
      best[0] = min(best[0], seconds_for([&] { results[0] = own(); }));
      best[1] = min(best[1], seconds_for([&] { results[1] = peer(); }));
    }
    if (!(std::abs(results[0] - results[1]) <= 0.01 * std::abs(results[1]))) {
      throw Error("{} gives {}, and its peer {}", name, results[0], results[1]);
    }
    fmt::print("{{\"kernel\": \"{}\", \"size\": {}, \"sluice\": {}, \"peer\": {}}}\n", name, size, best[0], best[1]);
  }

  void measure(Index size) {
    namespace own = small_kernels;
    namespace peer = with_openmp;
    Queue queue{Device(Backend::cpu)};
    auto const side = static_cast<Index>(std::sqrt(size));
    constexpr Index cells = 1000;
    auto const x = queue.make<float>(size), y = queue.make<float>(size), out = queue.make<float>(size);
    auto const cell = queue.make<Index>(size);
    auto const sums = queue.make<float>(cells), result = queue.make<float>(1);
    auto const place = queue.make<Located<float>>(1);
    std::mt19937 random(size);
    auto *const xs = x.device_pointer(), *const ys = y.device_pointer(), *const outs = out.device_pointer();
    for (Index i = 0; i < size; ++i) {
      xs[i] = std::normal_distribution<float>(1, 2)(random);
      ys[i] = std::exponential_distribution<float>()(random);
      outs[i] = 0;
      cell.device_pointer()[i] = static_cast<Index>(random() % cells);
    }
    auto const scalar = [&] { return *result.device_pointer(); };

    compare(
        "axpy", size, [&] { return own::axpy(queue, 2, x, out), std::exchange(outs[0], 0); },
        [&] { return peer::axpy(size, 2, xs, outs), std::exchange(outs[0], 0); });
    compare(
        "dot product", size, [&] { return own::dot(queue, x, y, result), scalar(); },
        [&] { return peer::dot(size, xs, ys); });
    compare(
        "yAx", size,
        [&] {
          return queue.with_scratch([&] { own::y_a_x(queue, y.subspan(0, side), x, y.subspan(side, side), result); }),
                 scalar();
        },
        [&] { return peer::y_a_x(side, side, ys, xs, ys + side); });
    compare(
        "Jacobi", size, [&] { return own::jacobi(queue, side, x, out, result), scalar(); },
        [&] { return peer::jacobi(side, xs, outs); });
    compare(
        "minimum with its place", size, [&] { return own::least(queue, x, place), place.device_pointer()->index; },
        [&] { return peer::least(size, xs).index; });
    for (auto const& [name, deposit] :
         {std::pair("scatter-add", &peer::deposit), {"scatter-add, against atomics", &peer::deposit_atomically}}) {
      compare(
          name, size, [&] { return own::deposit(queue, cell, y, sums), sums.device_pointer()[7]; },
          [&, add = deposit] {
            return add(size, cell.device_pointer(), ys, cells, sums.device_pointer()), sums.device_pointer()[7];
          });
    }
  }
}  // namespace

int main(int argc, char** argv) try {
  for (auto const* const size : std::span(argv + 1, argc - 1)) measure(std::stoi(size));
} catch (std::exception const& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
