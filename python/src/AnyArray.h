#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "DataFormats/Array/interface/ArrayCopy.h"
#include "HeterogeneousCore/Table/interface/ComparedColumn.h"
#include "python/src/DType.h"
#include "python/src/Streams.h"

namespace sluice::python {
  /// NumPy's.
  inline constexpr int max_rank = 64;

  using Layout = ArrayLayout<max_rank>;
  using Shape = Axes<max_rank>;

  /// Python sees it under the same name.
  class ValueError : public Error {
   public:
    using Error::Error;
  };

  /// Memory that arrays share.
  struct Storage {
    Storage(Device place, std::shared_ptr<void> keeper, std::optional<Device> pinning = std::nullopt)
        : device(place), pinned_by(pinning), owner(std::move(keeper)) {}
    ~Storage();
    Storage(Storage const&) = delete;
    Storage& operator=(Storage const&) = delete;

    /// For an export to the host's libraries, which may start an asynchronous copy from pinned memory.
    void note_host_export() {
      if (pinned_by) is_used_outside = true;
    }

    Device device;
    std::optional<Device> pinned_by;  ///< For memory on `cpu` that a device can reach.
    std::shared_ptr<void> owner;
    /// Another library may have work on it in a stream that is not known, so letting go of it waits for the GPU.
    std::atomic<bool> is_used_outside = false;
    /// For a job's pinned slabs: they are kept until a few have come together, which then share that wait.
    bool shares_wait = false;
    std::vector<std::shared_ptr<void>> events_of_processes;
  };

  /// A strided array whose type and device are known only at run time.
  ///
  /// What makes a new array works on the current stream, and has finished when it returns. So no other library's
  /// stream has to be held back from the original.
  struct AnyArray {
    /// From the device's current resource, unless another is given.
    static AnyArray empty(Shape const& shape, DType const& type, Device device, Order order = Order::c,
                          std::shared_ptr<MemoryResource> resource = nullptr);

    Device device() const { return storage->device; }
    std::byte* data() const { return base + layout.offset * type->bytes; }

    /// For its operations on the layout, which throw.
    DeviceArray<std::byte, max_rank> axes() const { return DeviceArray<std::byte, max_rank>(base, layout); }
    AnyArray with(DeviceArray<std::byte, max_rank> const& view) const;

    AnyArray reshape(Shape const& shape, Order order, CopyMode copy) const;
    AnyArray ravel(Order order, CopyMode copy) const;
    AnyArray copy(DType const& as, Order order = Order::c) const;

    /// Itself if it is that already.
    AnyArray packed(DType const& as) const;
    AnyArray to(Device target) const;

    /// Between arrays of one shape on one device. Throws if a value changes by more than a float's rounding.
    void copy_to(AnyArray const& target) const;

    /// `packed`, but it throws if a value would be rounded.
    AnyArray unrounded(DType const& as) const;

    /// The cells of a `ComparedColumn`, from those of its original.
    AnyArray compared_values(CutPrecision precision) const;

    /// Between bools and Arrow's bits.
    AnyArray pack_bits() const;
    AnyArray unpack_bits(std::int64_t first, std::int64_t count) const;

    std::shared_ptr<Storage> storage;
    Stream stream;  ///< Its elements are ready for work that follows in this.
    std::byte* base;
    Layout layout;
    DType const* type;
    bool is_read_only = false;
  };
}  // namespace sluice::python
