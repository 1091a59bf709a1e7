#include "HeterogeneousCore/Launch/src/FileRuns.h"

#include <algorithm>
#include <utility>

#include "HeterogeneousCore/Device/interface/detail/DeviceImpl.h"

namespace sluice::detail {
  std::size_t total_bytes(std::span<FileRun const> runs) {
    std::size_t bytes = 0;
    for (auto const& run : runs) bytes += run.bytes;
    return bytes;
  }

  std::vector<FileRun> joined(std::span<FileRun const> runs, DeviceImpl const* device) {
    std::vector<FileRun> result;
    for (auto next = runs.begin(); next != runs.end();) {
      auto& run = result.emplace_back(*next++);
      auto const continues = [&] {
        return next != runs.end() && run.offset + run.bytes == next->offset && run.memory + run.bytes == next->memory;
      };
      auto const room = device && continues() ? device->bytes_to_end_of_block(run.memory) : SIZE_MAX;
      while (continues() && run.bytes + next->bytes <= room) run.bytes += next++->bytes;
    }
    return result;
  }

  std::vector<std::vector<FileRun>> in_groups(std::span<FileRun const> runs, std::size_t bytes) {
    std::vector<std::vector<FileRun>> groups;
    std::size_t room = 0;
    for (auto const& run : runs) {
      for (std::size_t done = 0; done < run.bytes;) {
        if (room == 0) {
          groups.emplace_back();
          room = bytes;
        }
        auto const part = std::min(room, run.bytes - done);
        groups.back().push_back({run.offset + done, run.memory + done, part});
        done += part;
        room -= part;
      }
    }
    return groups;
  }

  std::vector<FileRun> packed_at(std::byte* memory, std::span<FileRun const> runs) {
    std::vector<FileRun> packed(runs.begin(), runs.end());
    for (auto& run : packed) run.memory = std::exchange(memory, memory + run.bytes);
    return packed;
  }
}  // namespace sluice::detail
