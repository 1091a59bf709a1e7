#pragma once

#include <algorithm>
#include <cstring>
#include <functional>
#include <random>
#include <vector>

#include "HeterogeneousCore/Launch/interface/Queue.h"
#include "test/support/Backends.h"

// Runs an algorithm on a series of events, and compares the bytes of its outputs with those expected.

namespace sluice::test {
  using Numbers = std::vector<Index>;

  inline Numbers const none;

  struct Setting {
    Backend backend;
    bool merged = true;
    Index spare = 0;  ///< Capacity past each input's size. With any, the size is known only on the device.
  };

  class Trial {
   public:
    /// Makes one event of the given size, with `input`, `expect` and `run`.
    using MakeEvent = std::function<void(Trial&, Index)>;

    Trial(Setting setting, Numbers const& sizes, MakeEvent const& make_event, unsigned seed = 1)
        : queue(Device(setting.backend)), random(seed), spare(setting.spare) {
      for (Index const size : sizes) make_event(*this, size);
      auto const before = queue.counts().launches_issued;
      if (setting.merged) {
        queue.batch(static_cast<Index>(events_.size()), [&](Index event) { events_[event](); });
      } else {
        for (auto const& event : events_) event();
      }
      launches = queue.counts().launches_issued - before;
    }

    /// The places of the outputs, in the order of `expect`, that do not hold what they should.
    Numbers wrong_outputs() {
      Numbers wrong;
      for (Index i = 0; i < std::ssize(outputs_); ++i) {
        if (queue.read(outputs_[i].on_device) != outputs_[i].expected) wrong.push_back(i);
      }
      return wrong;
    }

    Numbers draw(Index size, Index least, Index most) {
      Numbers numbers(size);
      for (auto& number : numbers) number = std::uniform_int_distribution(least, most)(random);
      return numbers;
    }

    template <class T>
    DeviceSpan<T> input(std::vector<T> const& values) {
      auto const size = static_cast<Index>(values.size());
      auto* const data = place(padded(values.data(), size * sizeof(T), (size + spare) * sizeof(T)));
      if (spare == 0) return DeviceSpan<T>(reinterpret_cast<T*>(data), size);
      auto* const count = place(padded(&size, sizeof size, sizeof size));
      return DeviceSpan<T>(reinterpret_cast<T*>(data), Extent(size + spare, reinterpret_cast<Index*>(count)));
    }

    /// An output that must come to start with `values`. The rest of it, and the memory after it, must stay untouched.
    template <class T>
    DeviceSpan<T> expect(std::vector<T> const& values, Index capacity) {
      constexpr std::size_t guard_bytes = 64;
      std::size_t const bytes = capacity * sizeof(T) + guard_bytes;
      auto* const data = place(Bytes(bytes, filler));
      outputs_.push_back({DeviceSpan<std::uint8_t>(data, static_cast<Index>(bytes)),
                          padded(values.data(), values.size() * sizeof(T), bytes)});
      return DeviceSpan<T>(reinterpret_cast<T*>(data), capacity);
    }

    void run(std::function<void()> commands) { events_.push_back(std::move(commands)); }

    Queue queue;
    std::mt19937 random;
    Index spare;
    std::uint64_t launches = 0;

   private:
    using Bytes = std::vector<std::uint8_t>;
    static constexpr std::uint8_t filler = 1;

    struct Output {
      DeviceSpan<std::uint8_t> on_device;
      Bytes expected;
    };

    static Bytes padded(void const* data, std::size_t bytes, std::size_t padded_bytes) {
      Bytes result(padded_bytes, filler);
      std::copy_n(static_cast<std::uint8_t const*>(data), bytes, result.begin());
      return result;
    }

    std::uint8_t* place(Bytes const& bytes) {
      auto const& buffer = buffers_.emplace_back(queue.make<std::uint8_t>(std::ssize(bytes)));
      queue.upload(buffer, bytes);
      return buffer.device_pointer();
    }

    std::vector<DeviceBuffer<std::uint8_t>> buffers_;
    std::vector<Output> outputs_;
    std::vector<std::function<void()>> events_;
  };

  inline void check_events(Setting setting, Numbers const& sizes, Trial::MakeEvent const& make_event) {
    CAPTURE(setting.merged, setting.spare, sizes);
    CHECK(Trial(setting, sizes, make_event).wrong_outputs() == none);
  }

  /// On each back end: merged and not, with sizes on the host and on the device, and with empty events.
  inline void check_everywhere(Numbers const& sizes, Trial::MakeEvent const& make_event) {
    for (auto const backend : available_backends()) {
      INFO("on " << name_of(backend));
      for (Setting const setting : {Setting{backend, false, 0}, {backend, true, 0}, {backend, true, 9000}}) {
        check_events(setting, {0, 5, 0}, make_event);
        check_events(setting, sizes, make_event);
      }
      check_events({backend, true, 0}, {0, 0}, make_event);
      check_events({backend, false, 300000}, {0, 300}, make_event);
    }
  }

  /// Events of uneven sizes may take different kernels, but however many they are, they share a few launches.
  inline void check_merges(Trial::MakeEvent const& make_event) {
    constexpr Index largest = 9000;
    std::mt19937 random(7);
    Numbers sizes(60);
    for (auto& size : sizes) size = static_cast<Index>(random() % largest >> random() % 12);
    for (Index const spare : {0, 1}) {
      Setting const setting{Backend::emulated, true, spare};
      CHECK(Trial(setting, sizes, make_event).launches <= Trial(setting, {largest}, make_event).launches + 5);
    }
  }
}  // namespace sluice::test
