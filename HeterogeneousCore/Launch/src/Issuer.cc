#include "HeterogeneousCore/Launch/src/Issuer.h"

#include <algorithm>
#include <optional>

#include "HeterogeneousCore/Device/interface/detail/DeviceImpl.h"
#include "HeterogeneousCore/Device/interface/detail/NvtxRange.h"
#include "HeterogeneousCore/Kernel/interface/Math.h"
#include "HeterogeneousCore/Launch/src/CoreKernels.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::detail {
  namespace {
    // A copy this large is worth a call of its own to the copy engine; smaller ones share one kernel.
    constexpr std::size_t large_copy_bytes = std::size_t{128} << 10;
    constexpr std::size_t few_copies = 2;
    // As a kernel it can be part of a graph, and is then no call at all.
    constexpr std::size_t tiny_copy_bytes = std::size_t{16} << 10;
    // Past so many blocks a GPU is long full, and a thread that takes several elements saves the start of a block.
    constexpr std::uint32_t plenty_of_blocks = 8192;
    constexpr std::uint32_t most_elements_per_thread = 8;
    // A capacity may be far above its size, so such a row gets only enough blocks to fill a GPU, and they loop.
    constexpr std::uint32_t most_blocks_for_unknown_size = 4096;

    std::size_t room_of(Copy const& copy, DeviceImpl const& device) {
      return std::min(device.bytes_to_end_of_block(copy.to), device.bytes_to_end_of_block(copy.from));
    }

    /// Neighbours join only within one block: CUDA refuses a copy across two, even where they touch.
    void join_neighbours(std::vector<Copy>& copies, DeviceImpl const& device) {
      auto kept = copies.begin();
      for (auto next = copies.begin(); next != copies.end(); ++kept) {
        Copy run = *next++;
        auto const continues = [&] {
          return next != copies.end() && run.to + run.bytes == next->to && run.from + run.bytes == next->from;
        };
        if (continues()) {
          auto const room = room_of(run, device);
          while (continues() && run.bytes + next->bytes <= room) run.bytes += next++->bytes;
        }
        *kept = run;
      }
      copies.erase(kept, copies.end());
    }

    /// Joins neighbouring copies, and turns many small ones into rows of a kernel.
    void join_copies(Group& group, Device device, bool for_graph) {
      auto& copies = group.copies;
      join_neighbours(copies, device.impl());

      auto const small = [](Copy const& copy) { return copy.bytes < large_copy_bytes; };
      auto const tiny = [&](Copy const& copy) {
        // On emulated, one that leaves its block stays a copy, since a copy is checked.
        return copy.bytes <= tiny_copy_bytes &&
               (!device.capabilities().checks_memory || copy.bytes <= room_of(copy, device.impl()));
      };
      bool const many = static_cast<std::size_t>(std::ranges::count_if(copies, small)) > few_copies;
      if (!many && !(for_graph && std::ranges::all_of(copies, tiny))) return;
      for (auto const& copy : copies) {
        if (small(copy)) add_copy_row(group, copy);
      }
      std::erase_if(copies, small);
    }

    std::uint32_t blocks_for(Group const& group, std::size_t row) {
      auto const extent = group.extent(row);
      auto const capacity = static_cast<std::uint32_t>(extent.capacity());
      auto needed = capacity;
      if (group.kernel->items_per_block > 1) {
        needed = divide_up(capacity, block_threads);
        // A thread of a compiled kernel ends at a wrong index, and must take no other event's rows along.
        if (needed > plenty_of_blocks && !(group.kernel->is_segmented && group.kernel->name)) {
          needed = divide_up(needed, std::min(needed / plenty_of_blocks, most_elements_per_thread));
        }
      }
      return std::clamp(needed, 1U, extent.device_pointer() ? most_blocks_for_unknown_size : UINT32_MAX);
    }

    /// SYCL counts the threads of a launch in 31 bits, and HIP in 32. A block then takes the work of several.
    std::uint32_t most_blocks_per_row(Group const& group) {
      return static_cast<std::uint32_t>(std::max<std::size_t>(max_index / block_threads / group.row_count(), 1));
    }

    std::size_t reserve(std::size_t& table_bytes, std::size_t bytes) {
      return std::exchange(table_bytes,
                           table_bytes + divide_up(bytes, alignof(std::max_align_t)) * alignof(std::max_align_t));
    }

    void write_first_blocks(Group const& group, std::uint32_t* first_block) {
      auto const most = most_blocks_per_row(group);
      first_block[0] = 0;
      for (std::size_t row = 0; row < group.row_count(); ++row) {
        first_block[row + 1] = first_block[row] + std::min(blocks_for(group, row), most);
      }
    }

    /// A kernel that was compiled at run time may be unloaded while a graph still names it. One with shared arrays must
    /// be allowed their size before each launch.
    bool fits_a_graph(Group const& group) {
      return group.row_count() > 0 && group.copies.empty() && !group.kernel->name && !group.kernel->shared_bytes;
    }

    std::uint64_t& issued_count(Group const& group) {
      auto& counts = group.account->counts;
      return group.kind == Group::Kind::copy ? counts.copies_issued : counts.launches_issued;
    }

    std::string describe(Group const& group) {
      if (group.kind == Group::Kind::launch) return fmt::format("kernel '{}'", kernel_name(*group.kernel));
      return group.kind == Group::Kind::native ? "a native call" : "a copy";
    }

    [[noreturn]] void rethrow_about(std::string const& command) {
      try {
        throw;
      } catch (OutOfMemory const&) {
        throw;
      } catch (std::bad_alloc const& error) {
        throw OutOfMemory("{}", error.what());
      } catch (std::exception const& error) {
        throw DeviceError("{}: {}", command, error.what());
      }
    }
  }  // namespace

  Issuer::Layout Issuer::lay_out(Group const& group, std::size_t& table_bytes) {
    Layout layout;
    auto& grid = layout.grid;
    grid.row_count = static_cast<std::uint32_t>(group.row_count());
    if (grid.row_count == 0) return layout;
    auto const most = most_blocks_per_row(group);
    grid.blocks_per_row = std::min(blocks_for(group, 0), most);
    for (std::size_t row = 0; row < grid.row_count; ++row) {
      auto const blocks = std::min(blocks_for(group, row), most);
      grid.blocks += blocks;
      layout.even &= blocks == grid.blocks_per_row;
      if (auto const needed = group.kernel->shared_bytes) {
        grid.shared_bytes =
            std::max<std::uint32_t>(grid.shared_bytes, needed(&group.rows[row * group.kernel->row_bytes]));
      }
    }
    grid.overflows = failures_->watch_overflows(group);
    if (bounds_fault_) grid.bounds_fault = bounds_fault_->data();
    if (!group.guards.empty()) layout.guards_offset = reserve(table_bytes, group.row_count() * sizeof(Index const*));
    if (grid.row_count == 1) return layout;
    layout.rows_offset = reserve(table_bytes, group.row_count() * group.kernel->row_bytes);
    if (!layout.even) layout.first_block_offset = reserve(table_bytes, (group.row_count() + 1) * sizeof(std::uint32_t));
    return layout;
  }

  void Issuer::debug() {
    bounds_fault_.emplace(spare_bytes / sizeof(BoundsFault) * 2, recorder_->shared_memory(MemoryKind::pinned),
                          recorder_->stream())[0] = {};
  }

  void Issuer::issue(Plan& plan) {
    auto const& stream = recorder_->stream();
    bool const has_graphs = replays && stream.device().capabilities().has_graphs;
    DeviceGuard const guard(stream.device());
    std::size_t table_bytes = 0;
    layouts_.clear();
    for (std::size_t i = 0; i < plan.size(); ++i) {
      join_copies(plan[i], stream.device(), has_graphs && !bounds_fault_);
      layouts_.push_back(lay_out(plan[i], table_bytes));
    }

    // Not from an arena: that may reuse a block which commands of this very plan still read.
    std::optional<DeviceBuffer<std::max_align_t>> table;
    if (table_bytes > 0) {
      table.emplace(divide_up(table_bytes, sizeof(std::max_align_t)), recorder_->shared_memory(MemoryKind::device),
                    stream);
      auto* const on_device = reinterpret_cast<std::byte*>(table->device_pointer());
      auto* const on_host = static_cast<std::byte*>(recorder_->staging(table_bytes, alignof(std::max_align_t)));
      for (std::size_t i = 0; i < plan.size(); ++i) {
        auto& [grid, rows_offset, first_block_offset, guards_offset, even] = layouts_[i];
        if (auto& guards = plan[i].guards; !guards.empty()) {
          guards.resize(grid.row_count);
          std::ranges::copy(guards, reinterpret_cast<Index const**>(on_host + guards_offset));
          grid.guards = reinterpret_cast<Index const* const*>(on_device + guards_offset);
        }
        if (grid.row_count < 2) continue;
        std::memcpy(on_host + rows_offset, plan[i].rows.data(), plan[i].row_count() * plan[i].kernel->row_bytes);
        grid.rows = on_device + rows_offset;
        if (even) continue;
        write_first_blocks(plan[i], reinterpret_cast<std::uint32_t*>(on_host + first_block_offset));
        grid.first_block = reinterpret_cast<std::uint32_t const*>(on_device + first_block_offset);
      }
      ++recorder_->own_account().counts.copies_issued;
      stream.submit()->copy(on_device, on_host, table_bytes);
    }

    timer.begin_plan(plan.size());
    bool const may_replay = has_graphs && !timer.is_enabled() && !bounds_fault_;
    for (std::size_t i = 0; i < plan.size(); ++i) {
      if (may_replay) i += issue_kernels(plan, i);
      if (i < plan.size()) issue_named(plan[i], layouts_[i].grid);
    }
  }

  std::size_t Issuer::issue_kernels(Plan& plan, std::size_t first) {
    launches_.clear();
    auto end = first;
    for (; end < plan.size() && fits_a_graph(plan[end]); ++end) {
      launches_.push_back({plan[end].kernel, layouts_[end].grid, plan[end].rows.data()});
    }
    if (end == first) return 0;
    bool replayed = false;
    try {
      replayed = replayer_.replay({plan[first].account, first}, launches_, recorder_->stream());
    } catch (...) {
      rethrow_about(fmt::format("the graph from {} to {}", describe(plan[first]), describe(plan[end - 1])));
    }
    for (auto i = first; i < end; ++i) {
      if (replayed) {
        ++issued_count(plan[i]);
        if (plan[i].kind == Group::Kind::launch) ++plan[i].account->counts.launches_replayed;
      } else {
        issue_named(plan[i], layouts_[i].grid);
      }
    }
    return end - first;
  }

  void Issuer::issue_named(Group const& group, Grid const& grid) {
    auto const& module = group.account->name;
    try {
      NvtxRange const range(module.c_str());
      issue_group(group, grid);
      timer.after(group);
      if (bounds_fault_) await_group();
    } catch (...) {
      // While debugging, the error passes through the module's own call, which adds its name and the event.
      auto const whose = module.empty() || bounds_fault_ ? "" : fmt::format("module '{}', ", module);
      rethrow_about(whose + describe(group));
    }
  }

  void Issuer::await_group() {
    auto const report_wrong_index = [&] {
      if (auto const fault = std::exchange((*bounds_fault_)[0], {}); fault.happened())
        throw_out_of_bounds(fault.index, fault.capacity);
    };
    try {
      recorder_->stream().wait();
    } catch (DeviceError const&) {
      report_wrong_index();
      throw;
    }
    // Not every device can stop at one.
    report_wrong_index();
  }

  void Issuer::issue_group(Group const& group, Grid const& grid) {
    auto const& stream = recorder_->stream();
    auto& counts = group.account->counts;
    if (group.kind == Group::Kind::poison) stream.submit()->poison(group.poisoned.data, group.poisoned.bytes);
    // That of an event which was discarded has no form left.
    if (auto const& call = group.native; call.on_cuda || call.on_host || call.on_hip || call.on_sycl) {
      ++counts.launches_issued;
      stream.submit()->native(group.native);
    }
    for (auto const& copy : group.copies) {
      ++counts.copies_issued;
      stream.submit()->copy(copy.to, copy.from, copy.bytes);
    }
    if (grid.row_count > 0) {
      ++issued_count(group);
      stream.submit()->launch(*group.kernel, grid, group.rows.data());
    }
  }
}  // namespace sluice::detail
