#pragma once

#include "HeterogeneousCore/Device/src/BackendImpl.h"
#include "HeterogeneousCore/Device/src/emulated/EmulatedState.h"
#include "HeterogeneousCore/Device/src/emulated/LazyWorker.h"

namespace sluice::detail {
  class EmulatedEvent final : public EventImpl {
   public:
    explicit EmulatedEvent(EmulatedState& state) : state_(&state) {}
    bool done() override;
    void wait() override;

    LazyWorker* worker = nullptr;
    std::uint64_t tasks = 0;

   private:
    EmulatedState* state_;
  };

  class EmulatedStream final : public StreamImpl {
   public:
    EmulatedStream(Device owner, EmulatedState& state) : StreamImpl(owner), state_(&state) {}

    void copy(void* to, void const* from, std::size_t bytes) override;
    void launch(KernelInfo const& kernel, Grid const& grid, void const* first_row) override;
    void native(NativeCall const& call) override;
    void poison(void* data, std::size_t bytes) override;
    void record(EventImpl& event) override;
    void wait_for(EventImpl& event) override;
    void wait() override;

   private:
    /// The command runs after a seeded delay, unless the device has faulted by then. If it throws, that is a fault.
    void enqueue(std::function<void(std::uint64_t& random)> command);

    EmulatedState* state_;
    LazyWorker worker_;
  };
}  // namespace sluice::detail
