#pragma once

#include <functional>
#include <span>
#include <type_traits>
#include <vector>

#include "HeterogeneousCore/Launch/interface/detail/Recorder.h"
#include "HeterogeneousCore/Memory/interface/Buffer.h"

// A product of a type `T` that is not trivially copyable crosses through functions in the namespace of `T`:
//
//     OnDevice to_device(sluice::ToDevice& transfer, T const& from);
//     void to_host(sluice::ToHost& transfer, OnDevice const& from, T& to);
//
// `OnDevice` is any type that the host holds, usually a struct of `DeviceSpan`s.

namespace sluice {
  namespace detail {
    /// Records a copy to pinned memory, which lasts until the batch ends.
    SLUICE_API void const* download(Recorder& recorder, void const* from, std::size_t bytes, std::size_t alignment);
    SLUICE_API void const* download(Recorder& recorder, void const* from, Extent size, std::size_t cell_bytes,
                                    std::size_t alignment);
    SLUICE_API Extent download(Recorder& recorder, Extent size);

    template <class T>
    View<T const> download(Recorder& recorder, DeviceSpan<T const> const& from) {
      auto const* const values = download(recorder, from.device_pointer(), from.size(), sizeof(T), alignof(T));
      return {static_cast<T const*>(values), download(recorder, from.size())};
    }
  }  // namespace detail

  class ToDevice {
   public:
    ToDevice(detail::Recorder& recorder, detail::Arena& memory) : recorder_(&recorder), memory_(&memory) {}

    /// Copies to device memory that lasts as long as the product. `from` is read during the call.
    template <class Range, class T = detail::ElementOf<Range>>
      requires std::is_trivially_copyable_v<T>
    DeviceSpan<T> copy(Range const& from) {
      Index const size = checked_size(std::ssize(std::span(from)));
      void* const to = memory_->take(size * sizeof(T), alignof(T));
      recorder_->upload(to, std::span(from).data(), size * sizeof(T));
      return DeviceSpan<T>(static_cast<T*>(to), size);
    }

   private:
    detail::Recorder* recorder_;
    detail::Arena* memory_;
  };

  class ToHost {
   public:
    ToHost(detail::Recorder& recorder, std::vector<std::function<void()>>& on_arrival)
        : recorder_(&recorder), on_arrival_(&on_arrival) {}

    /// Calls `take(view)` with a copy of the elements once they have arrived, which is before any module reads the
    /// product.
    template <class T, std::invocable<View<T const>> Take>
    void read(DeviceSpan<T> const& from, Take take) {
      auto const values = detail::download<std::remove_const_t<T>>(*recorder_, from);
      on_arrival_->push_back([=]() mutable { take(values); });
    }

    /// The same, assigning them to a container that is part of the product.
    template <class Container, class T>
    void copy(Container& to, DeviceSpan<T> const& from) {
      read(from, [&to](View<T const> values) { to.assign(values.begin(), values.end()); });
    }

   private:
    detail::Recorder* recorder_;
    std::vector<std::function<void()>>* on_arrival_;
  };
}  // namespace sluice
