#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace sluice::detail {
  class DeviceImpl;

  enum class Direction { read, write };

  /// Bytes that lie together both in a file and in memory.
  struct FileRun {
    std::uint64_t offset;
    std::byte* memory;
    std::size_t bytes;
  };

  std::size_t total_bytes(std::span<FileRun const> runs);

  /// Joins those that follow each other. With a device, that is only within one of its blocks.
  std::vector<FileRun> joined(std::span<FileRun const> runs, DeviceImpl const* device = nullptr);

  /// Deals them into groups of `bytes`, and cuts those that cross a border.
  std::vector<std::vector<FileRun>> in_groups(std::span<FileRun const> runs, std::size_t bytes);

  /// The same ranges of the file, back to back in other memory.
  std::vector<FileRun> packed_at(std::byte* memory, std::span<FileRun const> runs);
}  // namespace sluice::detail
