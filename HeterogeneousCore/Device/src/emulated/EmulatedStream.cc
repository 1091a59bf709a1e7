#include "HeterogeneousCore/Device/src/emulated/EmulatedStream.h"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <thread>
#include <vector>

#include "HeterogeneousCore/Kernel/interface/detail/Segments.h"
#include "HeterogeneousCore/Kernel/interface/detail/Shuffle.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::detail {
  namespace {
    constexpr std::uint64_t commands_per_delay = 16;
    constexpr std::uint64_t longest_delay_us = 100;
    constexpr std::uint32_t most_block_bytes = 48 << 10;

    void delay(std::uint64_t& random) {
      if (next_random(random) % commands_per_delay != 0) return;
      std::this_thread::sleep_for(std::chrono::microseconds(next_random(random) % longest_delay_us));
    }

    /// Covers the same items as the CUDA block of that number would.
    void run_block(KernelInfo const& kernel, Grid const& grid, std::byte const* only_row, std::uint32_t block,
                   std::uint64_t& random) {
      auto const share = share_of(grid, block);
      auto const* const row = grid.rows ? grid.rows + std::size_t{share.row} * kernel.row_bytes : only_row;
      Extent extent;
      std::memcpy(&extent, row, sizeof extent);
      std::uint64_t size = launch_size(extent, grid, share);
      std::uint64_t items = kernel.items_per_block;
      // A block holds as many of a batch's teams as their width lets it.
      if (kernel.is_segmented && items == 1 && size > 0) {
        Segments segments{};
        std::memcpy(static_cast<void*>(&segments), row, sizeof segments);
        size = segments.items;
        items = block_threads / segments.team_threads;
      }
      for (std::uint64_t first = share.block * items; first < size; first += share.blocks * items) {
        auto const count = std::min(items, size - first);
        // Only a kernel that was compiled at run time does not shuffle its elements itself.
        if (!kernel.name) {
          kernel.host_entry(row, static_cast<Index>(first), static_cast<Index>(first + count), &random, true);
          continue;
        }
        for_each_shuffled(count, random, [&](std::uint64_t offset) {
          auto const item = static_cast<Index>(first + offset);
          kernel.host_entry(row, item, item + 1, &random, true);
        });
      }
    }
  }  // namespace

  bool EmulatedEvent::done() {
    bool const finished = worker->poll(tasks);
    state_->throw_if_faulted();
    return finished;
  }

  void EmulatedEvent::wait() {
    worker->wait(tasks);
    state_->throw_if_faulted();
  }

  void EmulatedStream::enqueue(std::function<void(std::uint64_t&)> command) {
    state_->throw_if_faulted();
    worker_.push([state = state_, random = state_->draw_seed(), command = std::move(command)]() mutable {
      if (state->faulted()) return;
      delay(random);
      try {
        command(random);
      } catch (std::exception const& error) {
        state->set_fault(error.what());
      } catch (...) {
        state->set_fault("a command threw");
      }
    });
  }

  void EmulatedStream::copy(void* to, void const* from, std::size_t bytes) {
    state_->check_range(to, bytes);
    state_->check_range(from, bytes);
    enqueue([=](std::uint64_t&) { std::memcpy(to, from, bytes); });
  }

  void EmulatedStream::launch(KernelInfo const& kernel, Grid const& grid, void const* first_row) {
    state_->count_launch();
    if (grid.shared_bytes > most_block_bytes) {
      throw DeviceError("a block needs {} bytes of shared memory, and has {}", grid.shared_bytes, most_block_bytes);
    }
    auto const* const start = static_cast<std::byte const*>(first_row);
    enqueue([&kernel, grid, row = std::vector(start, start + kernel.row_bytes)](std::uint64_t& random) {
      try {
        for_each_shuffled(grid.blocks, random, [&](std::uint64_t block) {
          run_block(kernel, grid, row.data(), static_cast<std::uint32_t>(block), random);
        });
      } catch (Error const& error) {
        throw Error("{}, in kernel '{}'", error.what(), kernel_name(kernel));
      }
    });
  }

  void EmulatedStream::native(NativeCall const& call) {
    enqueue([on_host = call.on_host](std::uint64_t&) { on_host(); });
  }

  void EmulatedStream::poison(void* data, std::size_t bytes) {
    worker_.push([=] { write_poison(data, bytes); });
  }

  void EmulatedStream::record(EventImpl& event) {
    state_->throw_if_faulted();
    auto& mark = static_cast<EmulatedEvent&>(event);
    mark.worker = &worker_;
    mark.tasks = worker_.pushed();
  }

  void EmulatedStream::wait_for(EventImpl& event) {
    auto const* const mark = dynamic_cast<EmulatedEvent*>(&event);
    if (!mark) return event.wait();
    // By value, since the cache may hand the event out again before this runs.
    worker_.push([worker = mark->worker, tasks = mark->tasks] { worker->wait(tasks); });
  }

  void EmulatedStream::wait() {
    worker_.wait(worker_.pushed());
    state_->throw_if_faulted();
  }
}  // namespace sluice::detail
