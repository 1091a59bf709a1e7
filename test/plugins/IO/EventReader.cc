#include "plugins/IO/src/events/EventReader.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "HeterogeneousCore/Utilities/interface/FileDescriptor.h"
#include "HeterogeneousCore/Utilities/interface/Tasks.h"
#include "test/plugins/IO/Reading.h"
#include "test/support/Catch.h"

using namespace sluice;
using namespace sluice::io;
using namespace sluice::io::test;

namespace {
  std::string read_on_threads(int threads, std::vector<std::string> const& paths, std::size_t block_bytes) {
    std::string rows;
    sluice::detail::with_threads(threads,
                                 [&] { rows = read_files(paths, hit_schema(), {.block_bytes = block_bytes}); });
    return rows;
  }
}  // namespace

TEST_CASE("each stretch of equal values in the event column is an event", "[csv]") {
  Scratch const scratch;
  auto const path = scratch.write("in.csv", "x,y,Event\n1,1,7\n2,2,7.0\n\n3,3,18446744073709551615\n4,4,2\n");
  auto const batch = EventReader({path, path}, {hit_schema(), 4}).read(unlimited, unlimited);
  std::vector<std::string> events;
  events.reserve(batch.events.size());
  for (auto const& event : batch.events) {
    events.push_back(fmt::format("{} {}:{} {}", event.id.number, event.id.input, event.id.line, event.rows));
  }
  CHECK(events == std::vector<std::string>{"7 0:2 2", "18446744073709551615 0:5 1", "2 0:6 1", "7 1:2 2",
                                           "18446744073709551615 1:5 1", "2 1:6 1"});
}

TEST_CASE("an event is a stretch of rows with one run and one number", "[csv]") {
  std::mt19937_64 random(GENERATE(range(0U, 20U)));
  std::set<std::pair<std::uint64_t, std::uint64_t>> seen;
  std::string text = "x,event,y,Run\n";
  std::string expected;
  std::pair<std::uint64_t, std::uint64_t> key;
  for (int line = 2;; ++line) {
    auto const earlier = key;
    if (random() % 2 == 0) key.first = UINT64_MAX - random() % 6;
    if (random() % 2 == 0) key.second = UINT64_MAX - random() % 20;
    text += fmt::format("{},{},1,{}\n", line, key.second, key.first);
    if (!seen.insert(key).second && key != earlier) {
      expected +=
          fmt::format("in.csv:{}: event {} of run {} comes back after other events; sort the rows by run and event",
                      line, key.second, key.first);
      break;
    }
    expected += fmt::format("{},{},{},1,0,1\n", key.first, key.second, line);
  }
  CHECK(read_text(text, hit_schema(), {.block_bytes = GENERATE(as<std::size_t>(), 1, 4096)}) == expected);
}

TEST_CASE("without an event column each run is an event, numbered by its file", "[csv]") {
  Scratch const scratch;
  std::vector const paths{scratch.write("a.csv", "run,x,y\n"),
                          scratch.write("b.csv", "run,x,y\n7,1,1\n7,2,2\n3,3,3\n7,4,4\n")};
  CHECK(EventReader(paths, {hit_schema()}).read(unlimited, unlimited).events.size() == 2);
  CHECK_THAT(read_files(paths, hit_schema()),
             Catch::Matchers::StartsWith("7,1,1,1,0,1\n7,1,2,2,0,1\n3,1,3,3,0,1\nb.csv:5: run 7 comes back"));
}

TEST_CASE("a bad row of another run leaves the event before it whole", "[csv]") {
  auto const read = [](std::string const& last) { return read_text("# run event x y\n1,5,1,1\n" + last); };
  CHECK(read("2,5,a,1\n") == "1,5,1,1,0,1\nin.csv:3: column 'x': 'a' is not a number");
  CHECK(read("1,5,a,1\n") == "in.csv:3: column 'x': 'a' is not a number");
  CHECK(read("B,6,1,1\n") == "in.csv:3: column 'run': 'B' is not a number");
}

TEST_CASE("a header alone is one empty event, or none if it names the event column", "[csv]") {
  Scratch const scratch;
  std::vector const paths{scratch.write("a.csv", "event,x,y\n"), scratch.write("b.csv", "x,y"),
                          scratch.write("c.csv", "# x y layer weight\n")};
  auto const batch = EventReader(paths, {hit_schema()}).read(unlimited, unlimited);
  REQUIRE(batch.events.size() == 2);
  CHECK(batch.events[0].id.number == 1);
  CHECK(batch.events[0].rows == 0);
  CHECK(batch.events[1].id.number == 2);
}

TEST_CASE("a module may read the event and run columns too", "[csv]") {
  Schema const schema{{"event", ColumnType::int32, {}}, {"x", ColumnType::float64, {}}};
  CHECK(read_text("x,event\n0.1,4\n0.2,5\n", schema) == "4,4,0.1\n5,5,0.2\n");
  CHECK(read_text("run,event\n9,4\n", {{"run", ColumnType::int32, {}}}) == "9,4,9\n");
}

TEST_CASE("the whole events before a bad line come before its error", "[csv]") {
  Reading const options{.block_bytes = GENERATE(as<std::size_t>(), 1, 4096)};
  auto const read = [&](std::string const& last) {
    return read_text("event,x,y\n1,1,1\n2,2,2\n" + last, hit_schema(), options);
  };
  CHECK(read("2,a,3\n") == "1,1,1,0,1\nin.csv:4: column 'x': 'a' is not a number");
  CHECK(read("3,a,3\n") == "1,1,1,0,1\n2,2,2,0,1\nin.csv:4: column 'x': 'a' is not a number");
  CHECK_THAT(read("1,3,3\n"), Catch::Matchers::StartsWith("1,1,1,0,1\n2,2,2,0,1\nin.csv:4: event 1 comes back"));
}

TEST_CASE("many files give their events in order, and the earliest error, on any number of threads", "[csv]") {
  Scratch const scratch;
  std::vector<std::string> paths;
  std::string expected;
  for (int file = 0; file < 80; ++file) {
    std::string text = "x,y\n";
    for (int row = 0; row < file * 37 % 200; ++row) {
      text += fmt::format("{},{}\n", file, row);
      expected += fmt::format("{},{},{},0,1\n", file, file, row);
    }
    paths.push_back(scratch.write(fmt::format("{}.csv", file), text));
  }
  paths.push_back(scratch.write("bad.csv", "x,y\n" + std::string(5000, '\n') + "1,?\n"));
  paths.push_back(scratch.path("absent.csv"));
  expected += "bad.csv:5002: column 'y': '?' is not a number";
  CHECK(read_on_threads(GENERATE(1, 2, 8), paths, GENERATE(as<std::size_t>(), 16, 4096)) == expected);
}

TEST_CASE("a batch keeps within its limits but has at least one event", "[csv]") {
  Scratch const scratch;
  EventReader reader({scratch.write("in.csv", "event,x,y\n0,1,1\n1,1,1\n2,1,1\n3,1,1\n4,1,1\n5,1,1\n")},
                     {hit_schema()});
  CHECK(reader.read(2, unlimited).events.size() == 2);
  CHECK(reader.read(unlimited, 1).events.size() == 1);
  CHECK(reader.read(unlimited, 2 * row_bytes(hit_schema())).events.size() == 2);
  CHECK(reader.read(unlimited, unlimited).events.size() == 1);
  CHECK(reader.read(unlimited, unlimited).events.empty());
}

TEST_CASE("an event with too many rows is refused before the rest of it is read", "[csv]") {
  CHECK(read_text("x,y\n1,1\n2,2\n", hit_schema(), {.max_event_rows = 2}) == "0,1,1,0,1\n0,2,2,0,1\n");
  CHECK(read_text("x,y\n1,1\n2,2\n3,3\nbad\n", hit_schema(), {.max_event_rows = 2}) ==
        "in.csv:2: event 0 has more than 2 rows, the limit for a table");
}

TEST_CASE("a quiet pipe closes the batch with the events that are whole", "[csv]") {
  Scratch const scratch;
  auto const path = scratch.path("pipe");
  REQUIRE(::mkfifo(path.c_str(), 0600) == 0);
  sluice::FileDescriptor pipe(::open(path.c_str(), O_RDWR));
  auto const send = [&](std::string_view text) {
    REQUIRE(::write(pipe.number(), text.data(), text.size()) == std::ssize(text));
  };
  EventReader reader({path}, {hit_schema()});
  send("event,x,y\n0,1,1\n1,2,2\n1,3");
  CHECK(rows_of(reader.read(unlimited, unlimited), hit_schema()) == "0,1,1,0,1\n");
  send("3,3\n");
  pipe.close();
  CHECK(rows_of(reader.read(unlimited, unlimited), hit_schema()) == "1,2,2,0,1\n1,33,3,0,1\n");
}

TEST_CASE("a directory and a missing file are named", "[csv]") {
  Scratch const scratch;
  std::filesystem::create_directory(scratch.path("folder"));
  CHECK_THAT(read_files({scratch.path("folder")}, hit_schema()), Catch::Matchers::StartsWith("folder: is a directory"));
  CHECK(read_files({scratch.path("absent")}, hit_schema()) == "absent: cannot open: No such file or directory");
}

TEST_CASE("event numbers are remembered as a set would", "[csv]") {
  std::mt19937_64 random(GENERATE(range(0U, 20U)));
  EventNumbers numbers;
  std::set<std::uint64_t> expected;
  for (std::uint64_t reach = 1; reach < 400; ++reach) {
    auto const number = random() % 2 == 0 ? 3 * reach : random() % (3 * reach);
    REQUIRE(numbers.insert(number) == expected.insert(number).second);
  }
}

TEST_CASE("regular event numbers take constant memory", "[csv]") {
  auto const step = GENERATE(as<std::int64_t>(), 1, 8, -1);
  EventNumbers numbers;
  for (int event = 0; event < 10'000; ++event) {
    numbers.insert(20'000 + step * event);
  }
  CHECK(numbers.entries() <= 2);
}
