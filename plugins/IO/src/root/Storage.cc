#include "plugins/IO/src/root/Storage.h"

#include <fcntl.h>

#include <algorithm>
#include <limits>

#include "plugins/IO/src/root/Compression.h"

namespace sluice::io::root {
  std::span<Extent const> Source::covering(std::int64_t cluster, std::int64_t begin, std::int64_t end) const {
    if (begin == end) return {};
    std::span const all(extents->data_as<Extent>(), extents->size() / sizeof(Extent));
    auto const after = std::ranges::partition_point(
        all, [&](Extent const& each) { return std::pair(each.cluster, each.first) <= std::pair(cluster, begin); });
    auto const first = after == all.begin() ? all.end() : after - 1;
    auto reached = first == all.end() ? 0 : first->first;
    for (auto each = first; each != all.end(); ++each) {
      bool const follows = each->cluster == cluster && each->first == reached && reached >= 0;
      if (!follows || each->count <= 0 || each->count > std::numeric_limits<std::int32_t>::max()) break;
      reached += each->count;
      if (reached <= begin) break;
      if (reached >= end) return {first, each + 1};
    }
    throw Error("it is damaged: some of its values are in no basket or page");
  }

  Storage::Storage(std::string const& path)
      : file_(::open(path.c_str(), O_RDONLY | O_CLOEXEC)),
        size_(file_.is_open() ? ::lseek(file_.number(), 0, SEEK_END) : -1) {
    if (size_ < 0) throw Error("{}", system_failure());
  }

  Buffer Storage::read(Source const& source, Extent const& extent) const {
    if (extent.is_embedded) return checked(arrow::SliceBufferSafe(source.embedded, extent.place, extent.bytes));
    std::int64_t const checksum_bytes = extent.has_checksum ? sizeof(std::uint64_t) : 0;
    if (extent.place < 0 || extent.bytes < 0 || extent.bytes > size_ - checksum_bytes - extent.place) {
      throw Error("it is damaged: a basket or page lies beyond the end of the file");
    }
    auto const stored = allocate(extent.bytes + checksum_bytes);
    for (std::int64_t done = 0; done < stored->size();) {
      auto const count =
          ::pread(file_.number(), stored->mutable_data() + done, stored->size() - done, extent.place + done);
      if (count == 0) throw Error("the file was cut short while it was being read");
      if (count < 0 && errno != EINTR) throw Error("{}", system_failure());
      done += std::max<ssize_t>(count, 0);
    }
    if (extent.has_checksum) {
      verify_page(Bytes(stored->data(), extent.bytes), load<std::uint64_t>(stored->data() + extent.bytes));
    }
    return arrow::SliceBuffer(stored, 0, extent.bytes);
  }
}  // namespace sluice::io::root
