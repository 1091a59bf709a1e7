#include "HeterogeneousCore/Launch/interface/detail/CubSort.h"

#include <cub/device/device_radix_sort.cuh>

#include "HeterogeneousCore/Device/interface/CudaCheck.h"
#include "HeterogeneousCore/Launch/src/cuda/CubFloatKey.cuh"

namespace sluice::detail {
  namespace {
    /// A native call serves one event, so a module that is being recorded once is then recorded again for that event.
    bool can_call_cub(Launcher const& launcher) {
      auto const& recorder = recorder_of(launcher);
      if (!launcher.device().capabilities().has_cuda_streams || recorder.progress().end > 1) return false;
      if (!recorder.once()) return true;
      recorder.once()->give_up("it sorts a long event that is alone in its batch", false);
      return false;
    }

    /// Sorts by the lowest `key_bits` bits.
    template <class Key>
    void sort_as(Launcher& launcher, void const* from, void* to, Index size, int key_bits = bits_of<Key>) {
      auto const call = [=](void* temporary, std::size_t& bytes, cudaStream_t stream) {
        cuda_check(cub::DeviceRadixSort::SortKeys(temporary, bytes, static_cast<Key const*>(from),
                                                  static_cast<Key*>(to), size, 0, key_bits, stream));
      };
      DeviceGuard const guard(launcher.device());
      std::size_t bytes = 0;
      call(nullptr, bytes, nullptr);
      launcher.with_scratch([&] {
        void* const temporary = recorder_of(launcher).scratch(bytes, alignof(std::max_align_t));
        launcher.native([=](cudaStream_t stream) mutable { call(temporary, bytes, stream); });
      });
    }

    /// A stable sort leaves these behind all real items.
    SLUICE_KERNEL void pad_items(Index i, View<RadixItem> items) {
      if (i >= items.size()) items[i] = {~0U, i};
    }
  }  // namespace

  bool try_cub_sort(Launcher& launcher, DeviceSpan<std::uint32_t const> const& keys, KeyOrder order,
                    DeviceSpan<std::uint32_t> const& sorted) {
    // A native call cannot be skipped, and a failed event must not write its outputs.
    if (is_on_device(keys.size()) || recorder_of(launcher).is_guarded() || !can_call_cub(launcher)) return false;
    auto const sort = [&]<class Key>(Key) {
      sort_as<Key>(launcher, keys.device_pointer(), sorted.device_pointer(), keys.capacity());
      return true;
    };
#if SLUICE_HAS_CUB_FLOAT_KEY
    if (order.is_float) return order.is_falling ? sort(CubFloatKey<true>{}) : sort(CubFloatKey<false>{});
#endif
    if (order.is_float || order.is_falling) return false;
    return order.is_signed ? sort(std::int32_t{}) : sort(std::uint32_t{});
  }

  bool try_cub_sort(Launcher& launcher, DeviceSpan<RadixItem> const& items, int key_bits,
                    DeviceSpan<RadixItem> const& sorted) {
    if (!can_call_cub(launcher)) return false;
    if (is_on_device(items.size())) launcher.launch<pad_items>(items.capacity(), items);
    // An item is a 64-bit word with its key in the low half.
    static_assert(sizeof(RadixItem) == sizeof(std::uint64_t) && offsetof(RadixItem, key) == 0);
    sort_as<std::uint64_t>(launcher, items.device_pointer(), sorted.device_pointer(), items.capacity(), key_bits);
    return true;
  }
}  // namespace sluice::detail
