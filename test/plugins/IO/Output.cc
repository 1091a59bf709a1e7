#include <fmt/format.h>

#include <array>
#include <filesystem>
#include <numeric>
#include <string>
#include <vector>

#include "HeterogeneousCore/Utilities/interface/Tasks.h"
#include "plugins/IO/src/files/TableOutput.h"
#include "test/plugins/IO/Reading.h"
#include "test/support/Catch.h"

using namespace sluice;
using namespace sluice::io;
using namespace sluice::io::test;
namespace fs = std::filesystem;

namespace {
  void write_table(std::string const& path, std::string_view rows) {
    TableOutput output(path);
    output.start({.columns = {{"event"}, {"=x"}}});
    output.write_lines(rows);
    Publication publication;
    output.stage(publication);
    publication.commit();
  }
}  // namespace

TEST_CASE("an output replaces the earlier one only when it is whole", "[csv]") {
  Scratch const scratch;
  auto const path = scratch.write("out.csv", "earlier");
  fs::permissions(path, fs::perms::owner_read | fs::perms::owner_write);
  OutputFile(path).write("abandoned");
  CHECK(scratch.read("out.csv") == "earlier");
  CHECK(scratch.entries() == 1);

  write_table(path, "0,1\n");
  CHECK(scratch.read("out.csv") == "event,'=x\n0,1\n");
  CHECK(fs::status(path).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  CHECK(scratch.entries() == 1);
}

TEST_CASE("an output is written through a link, even a dangling one", "[csv]") {
  Scratch const scratch;
  fs::create_symlink("real.csv", scratch.path("link.csv"));
  write_table(scratch.path("link.csv"), "");
  CHECK(fs::is_symlink(scratch.path("link.csv")));
  CHECK(scratch.read("real.csv") == "event,'=x\n");
  CHECK(is_same_file(scratch.path("link.csv"), scratch.path("real.csv")));
}

TEST_CASE("an output's extension must name a format", "[csv]") {
  CHECK_THROWS_AS(TableOutput::format_of(GENERATE("out.txt", "out", "out.gz")), ConfigError);
  CHECK_NOTHROW(TableOutput::format_of(GENERATE("out.CSV", "out.Csv.GZ", "-")));
}

TEST_CASE("gzip output has the same bytes however it is handed in", "[csv]") {
  std::string rows;
  for (int row = 0; row < 60'000; ++row) {
    rows += fmt::format("0,{},{},0,1\n", row, row * 7919 % 1009);
  }
  auto const text = "event,x,y,layer,weight\n" + rows;
  auto const step = GENERATE(as<std::size_t>(), 1000, 262'144);
  std::string bytes;
  sluice::detail::with_threads(GENERATE(1, 2), [&] {
    GzipEncoder encoder([&](std::string_view more) { bytes += more; });
    for (std::size_t start = 0; start < text.size(); start += step) {
      encoder.add(std::string_view(text).substr(start, step));
    }
    encoder.finish();
  });
  CHECK((bytes == gzipped(text)));
  CHECK((read_text(bytes) == rows));
}

TEST_CASE("a large event is written in the order of its rows", "[csv]") {
  std::vector<std::int32_t> cells(50'000);
  std::iota(cells.begin(), cells.end(), 0);
  std::string expected = "before\n";
  for (auto const cell : cells) {
    expected += fmt::format("9,{},3\n", cell);
  }
  std::string bytes = "before\n";
  std::array const columns{ColumnCells{ColumnType::int32, cells.data()}};
  append_rows(bytes, {.number = 9, .columns = columns, .rows = cells.size(), .file = 3});
  CHECK((bytes == expected));
}

TEST_CASE("plain numbers of an Arrow file are left where they lie", "[arrow]") {
  Scratch const scratch;
  std::vector<std::int32_t> cells(50'000);
  std::iota(cells.begin(), cells.end(), 0);
  TableOutput output(scratch.path("out.arrow"));
  output.start({.columns = {{"x", ColumnType::int32}}});
  output.write({cells.size(), {{ColumnType::int32, cells.data()}}});
  Publication publication;
  output.stage(publication);
  publication.commit();

  auto const place = open_columnar(scratch.path("out.arrow"))->places_of(0, std::array<std::size_t, 1>{}).front();
  REQUIRE(place.file);
  std::vector<std::int32_t> found(place.rows);
  place.read(0, {reinterpret_cast<char*>(found.data()), found.size() * sizeof(std::int32_t)});
  CHECK((found == cells));
}
