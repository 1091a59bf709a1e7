// sycl_chain EVENTS: the work of config/chain.toml as plain SYCL would do it, with a launch for each module and event.
// Prints, as JSON, the events a second of its best number of queues.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <stdexcept>
#include <sycl/sycl.hpp>
#include <vector>

namespace {
  namespace enqueue = sycl::ext::oneapi::experimental;

  constexpr int rows = 1024;
  constexpr int steps = 10;
  // A queue is waited for only after so many events.
  constexpr int events_per_wait = 64;

  class Lane {
   public:
    Lane() = default;
    Lane(Lane const&) = delete;
    ~Lane() {
      for (auto* const block : {in_, out_, on_device_}) sycl::free(block, queue_);
    }

    void start() {
      for (int event = 0; event < events_per_wait; ++event) {
        std::fill_n(in_ + event * rows, rows, static_cast<float>(event));
        enqueue::memcpy(queue_, on_device_, in_ + event * rows, rows * sizeof(float));
        for (int step = 0; step < steps; ++step) {
          auto* const from = on_device_ + step * rows;
          enqueue::parallel_for(queue_, sycl::range<1>(rows), [=](sycl::id<1> i) { from[rows + i] = from[i] + 1; });
        }
        enqueue::memcpy(queue_, out_ + event * rows, on_device_ + steps * rows, rows * sizeof(float));
      }
    }

    void finish() {
      queue_.wait_and_throw();
      for (int i = 0; i < events_per_wait * rows; ++i) {
        if (out_[i] != in_[i] + steps) throw std::runtime_error("the chain is wrong");
      }
    }

   private:
    sycl::queue queue_{sycl::property::queue::in_order()};
    float* in_ = sycl::malloc_host<float>(events_per_wait * rows, queue_);
    float* out_ = sycl::malloc_host<float>(events_per_wait * rows, queue_);
    float* on_device_ = sycl::malloc_device<float>((steps + 1) * rows, queue_);
  };

  double rate_with(int queues, int events) {
    std::vector<Lane> lanes(queues);
    for (auto& lane : lanes) lane.start();
    for (auto& lane : lanes) lane.finish();
    auto const start = std::chrono::steady_clock::now();
    int done = 0;
    for (; done < events; done += queues * events_per_wait) {
      for (auto& lane : lanes) lane.start();
      for (auto& lane : lanes) lane.finish();
    }
    return done / std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error("usage: sycl_chain EVENTS");
  double best = 0;
  for (int const queues : {1, 2, 4}) best = std::max(best, rate_with(queues, std::stoi(argv[1])));
  std::printf("{\"events_per_second\": %g}\n", best);
} catch (std::exception const& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
