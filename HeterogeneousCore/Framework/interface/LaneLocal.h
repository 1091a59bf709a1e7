#pragma once

#include <functional>
#include <memory>
#include <utility>

#include "HeterogeneousCore/Device/interface/Device.h"
#include "HeterogeneousCore/Framework/interface/Parameter.h"

namespace sluice {
  namespace detail {
    struct LaneLocalMaker : NonCopyable {
      std::function<std::shared_ptr<void>(Device)> make;
    };
  }  // namespace detail

  /// One `T` for each lane, such as a cuBLAS handle for native calls. Declare it as a member of a module.
  ///
  /// A lane makes its own on first use and destroys it when the job ends, both with its device selected. A
  /// `Pipeline` of reusable modules keeps it for later jobs. One thread at a time works on a lane.
  template <class T>
  struct LaneLocal : detail::LaneLocalMaker {
    /// Makes each as `T(device)` if that can be done, or else as `T()`.
    LaneLocal()
        : LaneLocal([](Device device) {
            if constexpr (std::is_constructible_v<T, Device> && !std::is_aggregate_v<T>) {
              return T(device);
            } else {
              return T();
            }
          }) {}

    template <std::invocable<Device> Make>
    explicit LaneLocal(Make maker) {
      make = [maker](Device device) { return std::shared_ptr<T>(new T(maker(device))); };
    }
  };
}  // namespace sluice
