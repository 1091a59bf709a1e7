// triad cpu|cuda|sycl: prints, as JSON, the bytes a second that one large kernel moves, and those of the same loop
// written for OpenMP, CUDA or SYCL. All work on the same memory.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <thread>

#include "HeterogeneousCore/Launch/interface/Queue.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "benchmarks/triad_programs/Peers.h"

namespace {
  using namespace sluice;

  constexpr Index size = 1 << 28;
  constexpr float scale = 3;

  SLUICE_KERNEL void triad(Index i, View<float> a, View<float const> b, View<float const> c, float factor) {
    a[i] = b[i] + factor * c[i];
  }

  SLUICE_KERNEL void count_wrong(Index i, View<float const> a, Index* wrong) {
    if (a[i] != 7) atomic_add(*wrong, 1);
  }

  class Arrays {
   public:
    explicit Arrays(Device device) : queue_(device) {
      queue_.fill(b_, 1);
      queue_.fill(c_, 2);
    }

    double by_sluice() {
      return best_rate([&] { queue_.launch<triad>(size, a_, b_, c_, scale); });
    }

    double by_peer() {
      auto* const a = a_.device_pointer();
      auto const* const b = b_.device_pointer();
      auto const* const c = c_.device_pointer();
      if (queue_.device().backend() == Backend::cpu) return best_rate([=] { triad_with_openmp(size, a, b, c, scale); });
      double best = 0;
#ifdef WITH_CUDA
      for (int const block : {128, 256, 512, 1024}) {
        best =
            max(best, best_rate([&] { triad_with_cuda(size, a, b, c, scale, queue_.stream().cuda_handle(), block); }));
      }
#elif defined(WITH_SYCL)
      // 0 leaves the size of a work-group to the runtime.
      for (int const group : {0, 256, 1024}) {
        best = max(best, best_rate([&] {
                     queue_.native(
                         {.on_sycl = [=](SyclQueue& queue) { triad_with_sycl(size, a, b, c, scale, queue, group); }});
                   }));
      }
#endif
      return best;
    }

   private:
    template <class Launch>
    double best_rate(Launch launch) {
      queue_.fill(a_, 0);
      queue_.wait();
      // The other's threads spin for a while after their last loop.
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
      auto shortest = std::chrono::duration<double>::max();
      for (int round = 0; round < 5; ++round) {
        auto const start = std::chrono::steady_clock::now();
        launch();
        queue_.wait();
        shortest = std::min<std::chrono::duration<double>>(shortest, std::chrono::steady_clock::now() - start);
      }
      queue_.fill(wrong_, 0);
      queue_.launch<count_wrong>(size, a_, wrong_);
      if (queue_.read(wrong_).front() != 0) throw Error("the triad is wrong");
      return 3.0 * sizeof(float) * size / shortest.count();
    }

    Queue queue_;
    DeviceBuffer<float> a_ = queue_.make<float>(size);
    DeviceBuffer<float> b_ = queue_.make<float>(size);
    DeviceBuffer<float> c_ = queue_.make<float>(size);
    DeviceBuffer<Index> wrong_ = queue_.make<Index>(1);
  };
}  // namespace

int main(int argc, char** argv) try {
  auto const backend = backend_named(argc == 2 ? argv[1] : "");
  if (!backend || backend == Backend::emulated || backend == Backend::hip) throw Error("usage: triad cpu|cuda|sycl");
  Arrays arrays{Device(*backend)};
  double by_sluice = 0;
  double by_peer = 0;
  for (int round = 0; round < 4; ++round) {
    by_peer = max(by_peer, arrays.by_peer());
    by_sluice = max(by_sluice, arrays.by_sluice());
  }
  fmt::print("{{\"sluice\": {}, \"peer\": {}}}\n", by_sluice, by_peer);
} catch (std::exception const& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
