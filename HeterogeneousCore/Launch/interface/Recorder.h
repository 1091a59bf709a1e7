#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "HeterogeneousCore/Device/interface/KernelInfo.h"
#include "HeterogeneousCore/Launch/interface/HoldingResource.h"
#include "HeterogeneousCore/Launch/interface/WorkCounts.h"

namespace sluice::detail {
  class Issuer;
  class Plan;

  /// A launch that was skipped because its size on the device was past its capacity.
  struct SLUICE_API Overflow {
    std::string_view label;
    KernelInfo const* kernel;
    Index event;
    Index size;
    Index capacity;

    std::string message() const;
  };

  /// The only way to the device. Inside a batch it records commands, merges them across events, and issues them
  /// when told to; outside one, and always on `cpu`, it issues each at once.
  ///
  /// A batch is a series of sections. In each, events record one after another, and their commands may run side by
  /// side; a section starts when the one before has finished.
  class SLUICE_API Recorder {
   public:
    Recorder(Stream stream, std::shared_ptr<MemoryResource> device_memory,
             std::shared_ptr<MemoryResource> pinned_memory);
    ~Recorder();

    void launch(KernelInfo const& kernel, void const* row);
    /// Both ends are device or pinned memory.
    void copy(void* to, void const* from, std::size_t bytes);
    /// `from` is any host memory, and is read during the call.
    void upload(void* to, void const* from, std::size_t bytes);
    /// `value_bytes` is 1, 2, 4 or 8.
    void fill(void* to, Extent size, void const* value, std::size_t value_bytes);
    /// Has a size on the device reported as an overflow, if it is one.
    void check_size(Extent size);
    void native(NativeCall call);

    void begin_batch(Index events);
    bool in_batch() const { return in_batch_; }

    /// `label` names the section in errors, and must outlive the batch. The arena serves `scratch`.
    void begin_section(std::string_view label, Arena* scratch);
    void begin_event(Index event);
    /// Drops what the current event has recorded in this section.
    void discard_event();

    /// Hands all that is recorded to the stream. If that throws, the rest is dropped.
    void issue();

    /// Drops what was not issued and frees what was held. Cheapest once the stream is known to be idle.
    void end_batch() noexcept;

    /// The overflows since the last call, in the order of their launches. The stream must be idle.
    std::vector<Overflow> take_overflows();

    void* scratch(std::size_t bytes, std::size_t alignment) {
      if (!scratch_) throw_no_scratch();
      return scratch_->take(bytes, alignment);
    }

    /// Pinned memory that lasts until the batch ends.
    void* staging(std::size_t bytes, std::size_t alignment) { return staging_.take(bytes, alignment); }

    struct Progress {
      Index event;
      Index events;
    };
    Progress progress() const { return progress_; }

    Stream const& stream() const { return stream_; }
    WorkCounts const& counts() const { return counts_; }
    HoldingResource& memory(MemoryKind kind) const { return *shared_memory(kind); }
    std::shared_ptr<HoldingResource> const& shared_memory(MemoryKind kind) const {
      return kind == MemoryKind::device ? device_memory_ : pinned_memory_;
    }

   private:
    [[noreturn]] static void throw_no_scratch();
    void run_at_once(KernelInfo const& kernel, void const* row, Extent extent);
    void issue_unless_in_batch();

    Stream stream_;
    Backend backend_;
    bool immediate_;
    bool in_batch_ = false;
    Progress progress_{0, 1};
    std::string_view label_;
    Arena* scratch_ = nullptr;
    WorkCounts counts_;
    std::shared_ptr<HoldingResource> device_memory_;
    std::shared_ptr<HoldingResource> pinned_memory_;
    Arena staging_;
    std::unique_ptr<Plan> plan_;
    std::unique_ptr<Issuer> issuer_;
    std::vector<Overflow> overflows_;
  };
}  // namespace sluice::detail
