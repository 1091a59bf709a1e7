#pragma once

#include <atomic>
#include <mutex>

#include "HeterogeneousCore/Device/interface/SyclQueue.h"
#include "HeterogeneousCore/Device/src/BackendImpl.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::detail {
  /// Runs calls to the SYCL runtime, and gives their failures as Sluice's.
  template <class Call>
  decltype(auto) sycl_check(std::string_view what, Call call) {
    try {
      return call();
    } catch (sycl::exception const& error) {
      if (error.code() == sycl::errc::memory_allocation) throw OutOfMemory("{} failed: {}", what, error.what());
      throw DeviceError("{} failed: {}", what, error.what());
    }
  }

  /// The first failure of a command that had been given to a stream. Every later wait reports it, as after a fault
  /// under CUDA.
  class LateFailure {
   public:
    void set(std::exception_ptr const& error);
    void throw_if_set();
    void clear();

   private:
    std::mutex mutex_;
    std::string cause_;
  };

  /// The runtime holds back the commands behind a host task, and walks through all of them for each new one, so that
  /// a few thousand take minutes. This keeps them few.
  class HostTaskBacklog {
   public:
    void add_host_task(sycl::event task);
    /// Waits for the host tasks, if many commands have followed the first.
    void add_command();

   private:
    std::mutex mutex_;
    sycl::event last_task_;
    std::atomic<int> commands_ = 0;  ///< From the first host task on, which counts too.
  };

  class SyclStream final : public StreamImpl {
   public:
    SyclStream(Device owner, sycl::device const& device);

    void copy(void* to, void const* from, std::size_t bytes) override;
    void launch(KernelInfo const& kernel, Grid const& grid, void const* first_row) override;
    void native(NativeCall const& call) override;
    void record(EventImpl& event) override;
    void wait_for(EventImpl& event) override;
    void wait() override;

    void prefetch(void const* data, std::size_t bytes);
    void throw_if_failed();
    /// For a stream's next owner.
    void forget_failure() { failure_.clear(); }

   private:
    using RowPart = std::array<std::uint64_t, 128>;

    void send_long_row(void const* row, std::size_t bytes);

    LateFailure failure_;
    HostTaskBacklog backlog_;
    SyclQueue queue_;
    /// On the device. The queue runs in order, so one serves all launches.
    RowPart* long_row_ = nullptr;
    std::mutex long_row_mutex_;
  };

  class SyclEvent final : public EventImpl {
   public:
    bool done() override;
    void wait() override;

    sycl::event mark;
    SyclStream* stream = nullptr;  ///< It lives in its device's cache for good.
  };
}  // namespace sluice::detail
