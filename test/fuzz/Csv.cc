// libFuzzer's target for the CSV reader. scripts/fuzz builds and runs it.

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>

#include "HeterogeneousCore/Utilities/interface/Tasks.h"
#include "plugins/IO/src/csv/CsvCensus.h"
#include "plugins/IO/src/csv/CsvRows.h"
#include "test/plugins/IO/Reading.h"

using namespace sluice;
using namespace sluice::io;
using namespace sluice::io::test;

namespace {
  std::string file_with(std::string_view bytes) {
    static int const file = ::memfd_create("csv", 0);
    if (::ftruncate(file, 0) != 0 || ::pwrite(file, bytes.data(), bytes.size(), 0) != std::ssize(bytes)) std::abort();
    return "/proc/self/fd/" + std::to_string(file);
  }

  Schema schema_for(std::uint8_t choice) {
    if (choice % 2 == 0) return hit_schema();
    auto const any_type = static_cast<ColumnType>(choice / 2 % (static_cast<int>(ColumnType::text) + 1));
    return {{"x", any_type, {}}, {"y", ColumnType::float64, 0}, {"note", ColumnType::text, 0}};
  }

  void require_equal(std::string const& found, std::string const& expected) {
    if (found == expected) return;
    fmt::print(stderr, "found:\n{}\nexpected:\n{}\n", found, expected);
    std::abort();
  }

  void try_reading(std::string const& path, Schema const& schema, std::size_t block_bytes, std::size_t shards) {
    require_equal(read_files({path}, schema, {.block_bytes = block_bytes}), read_files({path}, schema));
    // Shards may refuse a file that one reader takes, but never give other rows.
    auto const whole = read_in_shards({path}, schema, 1);
    auto const joined = read_in_shards({path}, schema, shards);
    if (whole && joined) require_equal(*joined, *whole);
    try {
      auto const census = take_census({path});
      CsvRows rows(path);
      std::uint64_t count = 0;
      while (rows.next() != nullptr) ++count;
      require_equal(std::to_string(count), std::to_string(census.rows));
    } catch (Error const&) {  // NOLINT(bugprone-empty-catch): refusing it is right
    }
  }
}  // namespace

/// The last two bytes choose the columns, and where the file is cut.
extern "C" int LLVMFuzzerTestOneInput(std::uint8_t const* data, std::size_t size) {
  if (size < 2) return -1;
  auto const path = file_with({reinterpret_cast<char const*>(data), size - 2});
  auto const cuts = data[size - 1];
  detail::with_threads(1, [&] { try_reading(path, schema_for(data[size - 2]), 1 + cuts, 2 + cuts % 4); });
  return 0;
}
