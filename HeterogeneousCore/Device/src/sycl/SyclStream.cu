#include "HeterogeneousCore/Device/src/sycl/SyclStream.h"

namespace sluice::detail {
  namespace enqueue = sycl::ext::oneapi::experimental;

  void LateFailure::set(std::exception_ptr const& error) {
    std::scoped_lock const lock(mutex_);
    if (!cause_.empty()) return;
    try {
      std::rethrow_exception(error);
    } catch (std::exception const& thrown) {
      cause_ = thrown.what();
    } catch (...) {
      cause_ = "a command threw";
    }
  }

  void LateFailure::throw_if_set() {
    std::scoped_lock const lock(mutex_);
    if (!cause_.empty()) throw DeviceError("a command of the sycl device failed: {}", cause_);
  }

  void LateFailure::clear() {
    std::scoped_lock const lock(mutex_);
    cause_.clear();
  }

  void HostTaskBacklog::add_host_task(sycl::event task) {
    std::scoped_lock const lock(mutex_);
    last_task_ = std::move(task);
    ++commands_;
  }

  void HostTaskBacklog::add_command() {
    constexpr int most_commands = 64;
    if (commands_ == 0 || ++commands_ <= most_commands) return;
    std::scoped_lock const lock(mutex_);
    sycl_check("a wait", [&] { last_task_.wait(); });
    commands_ = 0;
  }

  SyclStream::SyclStream(Device owner, sycl::device const& device)
      : StreamImpl(owner),
        queue_(
            device,
            [this](sycl::exception_list const& errors) {
              for (auto const& error : errors) failure_.set(error);
            },
            sycl::property::queue::in_order()) {}

  // These calls make no event, which saves the runtime a good part of its time.
  void SyclStream::copy(void* to, void const* from, std::size_t bytes) {
    backlog_.add_command();
    sycl_check("a copy", [&] { enqueue::memcpy(queue_, to, from, bytes); });
  }

  void SyclStream::prefetch(void const* data, std::size_t bytes) {
    sycl_check("a prefetch", [&] { enqueue::prefetch(queue_, const_cast<void*>(data), bytes); });
  }

  // As the arguments of kernels, since a copy would read the row only after the caller has reused it.
  void SyclStream::send_long_row(void const* row, std::size_t bytes) {
    constexpr std::size_t most_bytes = 32 << 10;  // As much as CUDA takes.
    if (bytes > most_bytes)
      throw DeviceError("a kernel's arguments have {} bytes, and the limit is {}", bytes, most_bytes);
    if (!long_row_)
      long_row_ = sycl::aligned_alloc_device<RowPart>(block_alignment, most_bytes / sizeof(RowPart), queue_);
    if (!long_row_) throw OutOfMemory("out of device memory: {} bytes were asked for", most_bytes);
    for (std::size_t done = 0; done < bytes; done += sizeof(RowPart)) {
      RowPart part{};
      std::memcpy(part.data(), static_cast<char const*>(row) + done, std::min(bytes - done, sizeof part));
      enqueue::single_task(queue_, [part, to = long_row_ + done / sizeof part] { *to = part; });
    }
  }

  void SyclStream::launch(KernelInfo const& kernel, Grid const& grid, void const* first_row) {
    backlog_.add_command();
    sycl_check("a launch", [&] {
      std::unique_lock lock(long_row_mutex_, std::defer_lock);
      bool const is_long = !is_passed_by_value(kernel.row_bytes);
      if (is_long) {
        lock.lock();
        send_long_row(first_row, kernel.row_bytes);
        first_row = static_cast<void const*>(&long_row_);
      }
      if (!kernel.device_kernel) {
        using Launch = void(SyclQueue&, Grid const&, void const*);
        auto* const entry = const_cast<void*>(kernel.device_entry(grid.bounds_fault != nullptr));
        return reinterpret_cast<Launch*>(entry)(queue_, grid, first_row);
      }
      enqueue::submit(queue_, [&](sycl::handler& handler) {
        handler.set_arg(0, enqueue::raw_kernel_arg(&grid, sizeof grid));
        if (is_long) {
          handler.set_arg(1, long_row_);
        } else {
          handler.set_arg(1, enqueue::raw_kernel_arg(first_row, kernel.row_bytes));
        }
        handler.parallel_for(queue_.range_of(grid.blocks, false),
                             *static_cast<sycl::kernel const*>(kernel.device_kernel));
      });
    });
  }

  void SyclStream::native(NativeCall const& call) {
    backlog_.add_command();
    sycl_check("a native call", [&] {
      if (call.on_sycl) return call.on_sycl(queue_);
      backlog_.add_host_task(queue_.submit([&](sycl::handler& handler) {
        handler.host_task([this, on_host = call.on_host] {
          try {
            on_host();
          } catch (...) {
            failure_.set(std::current_exception());
          }
        });
      }));
    });
  }

  void SyclStream::record(EventImpl& event) {
    auto& own = static_cast<SyclEvent&>(event);
    own.stream = this;
    // The queue's own short cut may give the event of an earlier command.
    own.mark = sycl_check("marking a stream",
                          [&] { return queue_.submit([](sycl::handler& handler) { handler.ext_oneapi_barrier(); }); });
  }

  void SyclStream::wait_for(EventImpl& event) {
    auto const* const own = dynamic_cast<SyclEvent*>(&event);
    if (!own) return event.wait();
    // Some releases drop a barrier that waits for another barrier, but none drops what a kernel depends on.
    sycl_check("a wait for a stream", [&] {
      enqueue::submit(queue_, [&](sycl::handler& handler) {
        handler.depends_on(own->mark);
        handler.single_task([] {});
      });
    });
  }

  void SyclStream::wait() {
    sycl_check("a wait", [&] { queue_.wait(); });
    throw_if_failed();
  }

  void SyclStream::throw_if_failed() {
    queue_.throw_asynchronous();
    failure_.throw_if_set();
  }

  bool SyclEvent::done() {
    auto const status =
        sycl_check("asking an event", [&] { return mark.get_info<sycl::info::event::command_execution_status>(); });
    // The runtime never starts the commands behind one that it has refused.
    stream->throw_if_failed();
    return status == sycl::info::event_command_status::complete;
  }

  void SyclEvent::wait() {
    sycl_check("a wait", [&] { mark.wait(); });
    stream->throw_if_failed();
  }
}  // namespace sluice::detail
