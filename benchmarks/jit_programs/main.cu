// jit_timing BACKEND load|kernel: prints, as JSON, how long the first use of an expression takes in a new process, or
// how often it runs over a large array in device memory, beside the same kernel compiled ahead of time.

#include <chrono>
#include <cstdio>

#include "HeterogeneousCore/Jit/interface/JitCache.h"
#include "HeterogeneousCore/Jit/interface/JitKernel.h"
#include "HeterogeneousCore/Launch/interface/Queue.h"

namespace {
  using namespace sluice;

  SLUICE_KERNEL void radius(Index i, View<float const> x, View<float const> y, View<float> r) {
    r[i] = sluice::sqrt(x[i] * x[i] + y[i] * y[i]);
  }

  template <class Work>
  double seconds_of(Work work) {
    auto const start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

  JitKernel expression() {
    return JitKernel::from_expression("sqrt(x*x + y*y)", {{"x", ColumnType::float32}, {"y", ColumnType::float32}});
  }

  /// The same as a function, whose indices are checked.
  JitKernel function() {
    return JitKernel::from_source(
        "void radius(Index i, auto x, auto y, auto r) { r[i] = sqrt(x[i] * x[i] + y[i] * y[i]); }", "radius",
        {{{"x", ColumnType::float32}, {"y", ColumnType::float32}}, {}, {{"r", ColumnType::float32}}});
  }

  struct Arrays {
    Arrays(Device device, Index size)
        : queue(device), x(queue.make<float>(size)), y(queue.make<float>(size)), r(queue.make<float>(size)) {
      queue.fill(x, 3);
      queue.fill(y, 4);
      queue.wait();
    }

    void check() {
      if (queue.read(r).back() != 5) throw Error("the radius is wrong");
      queue.fill(r, 0);
    }

    Queue queue;
    DeviceBuffer<float> x;
    DeviceBuffer<float> y;
    DeviceBuffer<float> r;
  };

  void time_load(Device device) {
    Arrays arrays(device, 1);
    auto const seconds = seconds_of([&] {
      expression().launch(arrays.queue, 1, arrays.x, arrays.y, arrays.r);
      arrays.queue.wait();
    });
    arrays.check();
    fmt::print("{{\"seconds\": {}, \"compiled\": {}}}\n", seconds, jit_cache::status().compiled);
  }

  void time_kernels(Device device) {
    // In the CPU's cache, so that the code and not the memory sets the rate.
    Index const size = device.backend() == Backend::cuda ? 1 << 26 : 1 << 13;
    int const launches = device.backend() == Backend::cuda ? 20 : 1'000;
    Arrays arrays(device, size);
    auto const kernel = expression();
    auto const checked = function();
    auto const rate_of = [&](auto launch) {
      auto const seconds = seconds_of([&] {
        for (int i = 0; i < launches; ++i) launch(arrays.queue, arrays.x, arrays.y, arrays.r);
        arrays.queue.wait();
      });
      arrays.check();
      return launches / seconds;
    };
    double ahead_of_time = 0;
    double at_run_time = 0;
    double with_checks = 0;
    for (int round = 0; round < 40; ++round) {
      ahead_of_time =
          max(ahead_of_time, rate_of([&](Queue& queue, auto&... all) { queue.launch<radius>(size, all...); }));
      at_run_time = max(at_run_time, rate_of([&](Queue& queue, auto&... all) { kernel.launch(queue, size, all...); }));
      with_checks = max(with_checks, rate_of([&](Queue& queue, auto&... all) { checked.launch(queue, size, all...); }));
    }
    fmt::print("{{\"rows\": {}, \"ahead_of_time\": {}, \"at_run_time\": {}, \"function\": {}}}\n", size, ahead_of_time,
               at_run_time, with_checks);
  }
}  // namespace

int main(int argc, char** argv) {
  try {
    for (auto const backend : {Backend::cpu, Backend::emulated, Backend::cuda}) {
      if (argc != 3 || name_of(backend) != argv[1]) continue;
      (std::string_view(argv[2]) == "load" ? time_load : time_kernels)(Device(backend));
      return 0;
    }
    throw Error("usage: jit_timing BACKEND load|kernel");
  } catch (std::exception const& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
