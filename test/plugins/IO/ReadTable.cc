#include "HeterogeneousCore/Table/interface/ReadTable.h"

#include <algorithm>
#include <vector>

#include "HeterogeneousCore/Framework/interface/detail/Registry.h"
#include "test/plugins/IO/Scratch.h"
#include "test/support/Catch.h"

using namespace sluice;

namespace {
  SLUICE_TABLE(Channels, (std::int64_t, id), (float, gain, 1), (bool, is_dead, 0));
  SLUICE_TABLE(Totals, (Scalar<float>, total));

  struct WithFormats : io::test::Scratch {
    WithFormats() { detail::module_types(); }
  };
}  // namespace

TEST_CASE_METHOD(WithFormats, "read_table gives the declared columns of all rows, whatever events they are in") {
  auto first =
      read_table<Channels>(write("a.CSV", "gain,event,id,note\n0.5,7,9007199254740993,a\n2,six,2,b\n3,7,3,c\n"));
  auto const table = std::move(first);
  CHECK(std::ranges::equal(table.id, std::vector<std::int64_t>{9007199254740993, 2, 3}));
  CHECK(std::ranges::equal(table.gain, std::vector{0.5F, 2.0F, 3.0F}));
  CHECK(std::ranges::count(table.is_dead, false) == 3);
  CHECK(read_table<Channels>(write("b.csv", "id\n")).size() == 0);
}

TEST_CASE_METHOD(WithFormats, "read_table names the file and the cause") {
  CHECK_THROWS_WITH(read_table<Channels>(write("a.csv", "id\n1\nx\n")), mentions("a.csv:3"));
  CHECK_THROWS_WITH(read_table<Channels>(path("none.csv")), mentions("none.csv: cannot open"));
  CHECK_THROWS_WITH(read_table<Channels>(write("a.xls", "")), mentions("a.xls") && mentions(".csv.gz"));
  CHECK_THROWS_WITH(read_table<Totals>(path("a.csv")), mentions("'total' is a scalar float32"));
}
