#include "plugins/IO/src/events/FileCutter.h"

#include <algorithm>

namespace sluice::io {
  std::vector<FileSlice> slices_of(std::vector<std::string> const& paths, Shard shard) {
    std::vector<FileSlice> slices;
    if (shard.is_whole()) {
      for (auto const& path : paths) slices.push_back({path, slices.size()});
      return slices;
    }
    auto const starts = starts_of_files(paths);
    for (std::size_t input = 0; input < paths.size(); ++input) {
      auto const within = [&](std::uint64_t at) {
        return std::clamp(at, starts[input], starts[input + 1]) - starts[input];
      };
      FileSlice slice{paths[input], input, within(shard.begin(starts.back())), within(shard.end(starts.back())),
                      within(starts.back())};
      if (slice.begin < slice.end) slices.push_back(std::move(slice));
    }
    return slices;
  }

  FileCutter::Stretch last_stretch(std::exception_ptr error) {
    auto block = std::make_shared<Block>();
    block->error = std::move(error);
    block->last = true;
    return {[block] { return block; }, true};
  }
}  // namespace sluice::io
