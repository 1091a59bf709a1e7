#include "python/src/AnyArray.h"

#include <cstring>
#include <map>
#include <mutex>
#include <utility>

#include "HeterogeneousCore/Device/interface/Context.h"
#include "HeterogeneousCore/Device/interface/detail/DeviceImpl.h"
#include "HeterogeneousCore/Device/interface/detail/Interop.h"
#include "python/src/Owners.h"

namespace sluice::python {
  namespace {
    constexpr std::size_t staging_bytes = std::size_t{16} << 20;

    using Owners = std::vector<std::shared_ptr<void>>;

    /// Keeps the owner. When there are enough, returns them all.
    Owners wait_in_company(Device gpu, std::shared_ptr<void> owner) {
      constexpr std::size_t enough = 32;
      static std::mutex mutex;
      static auto* const waiting = new std::map<int, Owners>;
      std::scoped_lock const lock(mutex);
      auto& owners = (*waiting)[gpu.index()];
      owners.push_back(std::move(owner));
      return owners.size() < enough ? Owners() : std::exchange(owners, {});
    }

    /// One of the two is on `cpu`, where its memory need not be pinned.
    void copy_across(AnyArray const& to, AnyArray const& from) {
      bool const is_upload = from.device().capabilities().is_host;
      auto const& far = is_upload ? to : from;
      auto const& stream = current_stream(far.device());
      ContextGuard const guard(far.device());
      order_after(stream, far.stream);
      std::size_t const bytes = from.layout.size() * from.type->bytes;
      PinnedBuffer<std::byte> const staged(static_cast<Index>(min(bytes, staging_bytes)), pinned_memory(far.device()),
                                           stream);
      for (std::size_t done = 0; done < bytes; done += staging_bytes) {
        auto const part = min(bytes - done, staging_bytes);
        if (is_upload) std::memcpy(staged.data(), from.data() + done, part);
        stream.submit()->copy(is_upload ? to.data() + done : staged.data(),
                              is_upload ? staged.data() : from.data() + done, part);
        stream.wait();
        if (!is_upload) std::memcpy(to.data() + done, staged.data(), part);
      }
    }
  }  // namespace

  Storage::~Storage() {
    auto const gpu = pinned_by.value_or(device);
    if (!is_used_outside || !gpu.capabilities().has_cuda_streams) return;
    auto const others = shares_wait ? wait_in_company(gpu, std::move(owner)) : Owners();
    if (shares_wait && others.empty()) return;
    std::optional<GilRelease> unlocked;
    if (nb::is_alive() && Py_IsInitialized() && PyGILState_Check()) unlocked.emplace();
    try {
      detail::wait_for_gpu(gpu);
    } catch (Error const&) {  // NOLINT(bugprone-empty-catch): after a fault nothing runs any more
    }
  }

  AnyArray AnyArray::empty(Shape const& shape, DType const& type, Device device, Order order,
                           std::shared_ptr<MemoryResource> resource) {
    auto const layout = DeviceArray<std::byte, max_rank>(nullptr, Layout::contiguous(shape, order)).layout();
    if (layout.size() > static_cast<std::int64_t>(MemoryResource::largest_block / type.bytes)) {
      throw OutOfMemory("an array of shape {} is too large for any device", detail::describe_axes(shape));
    }
    if (!resource) resource = device_memory(device);
    auto const& stream = current_stream(device);
    ContextGuard const guard(device);
    std::size_t const bytes = layout.size() * type.bytes;
    std::shared_ptr<void> const block(resource->allocate(bytes, stream),
                                      detail::ReturnToResource{resource, stream, bytes});
    auto const storage = resource->kind() == MemoryKind::pinned
                             ? std::make_shared<Storage>(Device::host(), block, device)
                             : std::make_shared<Storage>(device, block);
    return {storage, current_stream(storage->device), static_cast<std::byte*>(block.get()), layout, &type};
  }

  AnyArray AnyArray::with(DeviceArray<std::byte, max_rank> const& view) const {
    return {storage, stream, base, view.layout(), type, is_read_only};
  }

  AnyArray AnyArray::reshape(Shape const& shape, Order order, CopyMode mode) const {
    bool const copies = detail::needs_copy(layout.reshape(shape, order), mode) && layout.packed_as(shape).ok();
    auto const source = copies ? copy(*type, order) : *this;
    return source.with(source.axes().reshape(shape, order));
  }

  AnyArray AnyArray::ravel(Order order, CopyMode mode) const {
    auto const source = detail::needs_copy(layout.ravel(order), mode) ? copy(*type, order) : *this;
    return source.with(source.axes().ravel(order));
  }

  AnyArray AnyArray::copy(DType const& as, Order order) const {
    auto made = empty(layout.shape, as, device(), order);
    copy_to(made);
    return made;
  }

  AnyArray AnyArray::packed(DType const& as) const { return type == &as && layout.is_contiguous() ? *this : copy(as); }

  AnyArray AnyArray::to(Device target) const {
    if (device() == target) return *this;
    if (!device().capabilities().is_host && !target.capabilities().is_host) return to(Device::host()).to(target);
    auto made = empty(layout.shape, *type, target);
    copy_across(made, packed(*type));
    return made;
  }
}  // namespace sluice::python
