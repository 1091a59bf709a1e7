// algorithms [NAME]: prints a line of JSON for each algorithm, size and shape of input, with the median seconds that a
// call and a wait take in Sluice and in CUB. It fails if their results differ. NAME chooses the algorithms that have
// it.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <random>

#include "HeterogeneousCore/Launch/interface/Histogram.h"
#include "HeterogeneousCore/Launch/interface/Reduce.h"
#include "HeterogeneousCore/Launch/interface/Select.h"
#include "HeterogeneousCore/Launch/interface/Sort.h"
#include "benchmarks/algorithms_programs/cuda/Cub.h"
#include "benchmarks/algorithms_programs/cuda/Inputs.h"

namespace {
  using namespace sluice;
  using namespace sluice::benchmark;
  using Call = std::function<void()>;

  constexpr Index largest_size = 1 << 26;
  constexpr Index batch_events = 4096;

  struct AtLeast {
    SLUICE_KERNEL bool operator()(float value) const { return value >= least; }
    float least;
  };

  SLUICE_KERNEL void count_unequal(Index i, View<Index const> a, View<Index const> b, Index* unequal) {
    if (a[i] != b[i]) atomic_add(*unequal, 1);
  }

  double seconds_of(Call const& call) {
    auto const start = std::chrono::steady_clock::now();
    call();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

  double median(std::vector<double> times) {
    std::ranges::sort(times);
    return times[times.size() / 2];
  }

  DeviceSpan<float> as_floats(DeviceSpan<Index> const& words, Index size) {
    return DeviceSpan<float>(reinterpret_cast<float*>(words.device_pointer()), size);
  }

  /// Takes the steps that a pipeline takes for a module that it records once, with the upload of the offsets.
  void sort_recorded_once(Queue& queue, std::span<Index const> offsets, float* in, float* out) {
    auto& recorder = recorder_of(static_cast<Launcher const&>(queue));
    auto& batch = recorder.batch();
    auto const events = static_cast<Index>(offsets.size() - 1);
    recorder.begin_batch(events);
    {
      detail::Arena scratch(recorder, MemoryKind::device);
      recorder.begin_section(recorder.own_account(), &scratch);
      batch.begin({0, events, nullptr, nullptr});
      auto const& own = batch.copy_offsets(offsets);
      auto const column = [&](float* data) {
        return DeviceSpan<float>::at(
            batch.cells({reinterpret_cast<std::byte*>(data), own.on_host, sizeof(float)}, &own), batch.extent(&own, 0));
      };
      sort(queue, column(in), column(out));
      if (batch.reason()) throw Error("the sort was not recorded once, since {}", batch.reason());
      batch.commit();
      recorder.issue();
    }
    recorder.end_batch();
  }

  class Contest {
   public:
    explicit Contest(std::string_view chosen) : chosen_(chosen) {}

    void run_alone(Index size, Shape shape) {
      prepare(size, shape, fmt::format("{}", size));
      auto const floats = floats_.subspan(0, size);
      auto const integers = integers_.subspan(0, size);
      auto const out = as_floats(ours_, size);
      auto const counts = ours_.subspan(0, bins);
      float const* const in = floats.device_pointer();
      Index* const theirs = theirs_.device_pointer();
      float* const their_floats = as_floats(theirs_, size).device_pointer();

      compare("sort", size, [&] { sort(queue_, floats, out); }, [&] { cub_.sort(in, their_floats, size); });
      compare(
          "exclusive_scan", size, [&] { exclusive_scan(queue_, integers, ours_.subspan(0, size)); },
          [&] { cub_.exclusive_scan(integers.device_pointer(), theirs, size); });
      // The count follows the elements, so that it is compared too.
      compare(
          "select", size + 1, [&] { select(queue_, floats, AtLeast{0.5F}, out, ours_.subspan(size, 1)); },
          [&] { cub_.select_at_least(in, 0.5F, their_floats, theirs + size, size); });
      compare(
          "histogram of integers", bins, [&] { histogram(queue_, integers, counts); },
          [&] { cub_.histogram(integers.device_pointer(), theirs, bins, size); });
      compare(
          "histogram of floats", bins, [&] { histogram(queue_, floats, 0, 1, counts); },
          [&] { cub_.histogram(in, theirs, bins, size); });
      // The two add in different orders.
      if (compare("reduce", 0, [&] { reduce(queue_, floats, out); }, [&] { cub_.sum(in, their_floats, size); })) {
        float const sum = queue_.read(as_floats(ours_, 1)).front();
        float const their_sum = queue_.read(as_floats(theirs_, 1)).front();
        bool const agree = std::isnan(sum) ? std::isnan(their_sum) : std::abs(sum - their_sum) <= 1e-4 * their_sum;
        if (!agree) throw Error("reduce gives {}, but CUB {}", sum, their_sum);
      }
    }

    /// `spread` is the sigma of log-normal sizes, or 0 for equal ones.
    void run_batch(Index mean_keys, double spread, Shape shape) {
      std::mt19937 random(1);
      std::normal_distribution<double> normal;
      std::vector<Index> offsets{0};
      while (std::ssize(offsets) <= batch_events) {
        offsets.push_back(offsets.back() + static_cast<Index>(std::lround(
                                               mean_keys * std::exp(spread * (normal(random) - spread / 2)))));
      }
      Index const size = offsets.back();
      prepare(size, shape, fmt::format("{} events of {} with sigma {}", batch_events, mean_keys, spread));
      auto const on_device = queue_.make<Index>(std::ssize(offsets));
      queue_.upload(on_device, offsets);
      auto const out = as_floats(ours_, size);
      auto const by_cub = [&] {
        cub_.sort_segments(floats_.device_pointer(), as_floats(theirs_, size).device_pointer(), size,
                           on_device.device_pointer(), batch_events);
      };
      auto const sort_event = [&](Index event) {
        Index const keys = offsets[event + 1] - offsets[event];
        sort(queue_, floats_.subspan(offsets[event], keys), out.subspan(offsets[event], keys));
      };
      compare(
          "sort, recorded once", size,
          [&] { sort_recorded_once(queue_, offsets, floats_.device_pointer(), out.device_pointer()); }, by_cub);
      compare("sort, recorded per event", size, [&] { queue_.batch(batch_events, sort_event); }, by_cub);
    }

   private:
    void prepare(Index size, Shape shape, std::string const& size_name) {
      queue_.launch<draw>(size, shape, floats_.subspan(0, size), integers_);
      input_name_ = fmt::format("{}, {}", size_name, shape_names.at(static_cast<std::size_t>(shape)));
    }

    /// Times both in turns, and compares that many words of their results. Returns whether the algorithm was chosen.
    bool compare(std::string_view name, Index words, Call const& by_sluice, Call const& by_cub) {
      constexpr double least_seconds = 0.03;
      constexpr std::size_t least_rounds = 15;
      if (name.find(chosen_) == std::string_view::npos) return false;
      queue_.fill(ours_.subspan(0, words), -1);
      queue_.fill(theirs_.subspan(0, words), -1);
      std::vector<double> ours;
      std::vector<double> theirs;
      for (double spent = 0; ours.size() < least_rounds || spent < least_seconds;) {
        ours.push_back(seconds_of([&] {
          by_sluice();
          queue_.wait();
        }));
        theirs.push_back(seconds_of([&] {
          by_cub();
          cub_.wait();
        }));
        // The first round loads the kernels.
        if (ours.size() > 1) spent += ours.back() + theirs.back();
      }
      queue_.fill(unequal_, 0);
      queue_.launch<count_unequal>(words, ours_, theirs_, unequal_);
      if (queue_.read(unequal_).front() != 0) throw Error("{} of {} differs from CUB's", name, input_name_);
      fmt::print("{{\"algorithm\": \"{}\", \"input\": \"{}\", \"sluice\": {}, \"cub\": {}}}\n", name, input_name_,
                 median(ours), median(theirs));
      return true;
    }

    std::string_view chosen_;
    std::string input_name_;
    Queue queue_{Device(Backend::cuda)};
    DeviceBuffer<float> floats_ = queue_.make<float>(largest_size);
    DeviceBuffer<Index> integers_ = queue_.make<Index>(largest_size);
    DeviceBuffer<Index> ours_ = queue_.make<Index>(largest_size + 1);
    DeviceBuffer<Index> theirs_ = queue_.make<Index>(largest_size + 1);
    DeviceBuffer<Index> unequal_ = queue_.make<Index>(1);
    DeviceBuffer<double> temporary_ = queue_.make<double>(largest_size);
    Cub cub_{temporary_.device_pointer(), largest_size * sizeof(double), queue_.stream().cuda_handle()};
  };
}  // namespace

int main(int argc, char** argv) try {
  if (argc > 2) throw Error("usage: algorithms [NAME]");
  Contest contest(argc == 2 ? argv[1] : "");
  for (auto const shape : {Shape::uniform, Shape::skewed, Shape::constant, Shape::sorted, Shape::special}) {
    for (Index const size : {10'007, 1 << 16, 300'007, 1 << 20, 5'000'011, largest_size})
      contest.run_alone(size, shape);
    // CUB sorts short segments by comparing, which leaves NaN anywhere.
    if (shape == Shape::special) continue;
    for (Index const keys : {16, 200, 1000}) {
      for (double const spread : {0.0, 0.8, 1.6}) contest.run_batch(keys, spread, shape);
    }
  }
} catch (std::exception const& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
