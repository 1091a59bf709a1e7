#include "plugins/IO/src/events/FileCutter.h"

#include <algorithm>
#include "plugins/IO/src/events/PartitionedCsv.h"
#include "plugins/IO/src/files/Partitions.h"
#include "plugins/IO/src/files/TableFiles.h"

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

  void throw_csv_has_no_collections(std::string const& path) {
    throw Error(
        "{}: the job takes each row for an event, which it cannot in CSV; convert that to Parquet with `sluice "
        "convert`",
        input_name(path));
  }

  std::unique_ptr<FileCutter> cut_file(FileSlice const& slice, CutRules const& rules,
                                       std::shared_ptr<InputFile> opened) {
    if (rules.chunks) return cut_chunks(rules);
    if (is_columnar(slice.path)) return cut_columnar(slice, rules);
    if (rules.tables.size() > 1 || rules.rows_are_events.value_or(false)) throw_csv_has_no_collections(slice.path);
    bool const has_keys = slice.is_in_dataset && !partition_keys(slice.path).empty();
    return (has_keys ? cut_partitioned_csv : cut_csv)(slice, rules, std::move(opened));
  }

  FileCutter::Stretch last_stretch(std::exception_ptr error) {
    auto block = std::make_shared<Block>();
    block->error = std::move(error);
    block->last = true;
    return {[block] { return block; }, true};
  }
}  // namespace sluice::io
