#include "HeterogeneousCore/Launch/interface/DeviceFile.h"

#include <algorithm>
#include <random>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "test/plugins/IO/Scratch.h"
#include "test/support/Backends.h"

using namespace sluice;
using io::test::Scratch;

namespace {
  constexpr auto writable = DeviceFile::Access::write;

  struct Variable {
    Variable(char const* variable, char const* value) : name(variable) { ::setenv(name, value, 1); }
    Variable(Variable const&) = delete;
    Variable& operator=(Variable const&) = delete;
    ~Variable() { ::unsetenv(name); }

    char const* name;
  };

  std::string noise(std::size_t bytes) {
    std::string text(bytes, 0);
    std::ranges::generate(text, std::minstd_rand(bytes));
    return text;
  }

  std::string text_of(Queue& queue, DeviceSpan<std::byte> const& memory) {
    auto const bytes = queue.read(memory);
    return {reinterpret_cast<char const*>(bytes.data()), bytes.size()};
  }

  /// Cuts the file at random, and lays the pieces into memory in another order.
  std::vector<FileRange> shuffled_ranges(DeviceSpan<std::byte> const& memory, unsigned seed) {
    std::minstd_rand random(seed);
    std::vector<std::pair<Index, Index>> cuts;
    for (Index at = 0; at < memory.capacity(); at += cuts.back().second)
      cuts.emplace_back(
          at, std::min<Index>(memory.capacity() - at, static_cast<Index>(random() % (memory.capacity() / 7 + 2))));
    std::shuffle(cuts.begin(), cuts.begin() + std::ssize(cuts) / 2, random);
    std::vector<FileRange> ranges;
    ranges.reserve(cuts.size());
    Index place = 0;
    for (auto const& [offset, bytes] : cuts)
      ranges.push_back(
          {static_cast<std::uint64_t>(offset), memory.subspan(std::exchange(place, place + bytes), bytes)});
    return ranges;
  }

  /// Returns the traffic of the reading and of the writing.
  std::array<FileTraffic, 2> check_round_trip(Backend backend, Index bytes, bool in_batch) {
    Scratch const folder;
    auto const content = noise(bytes);
    DeviceFile const input(backend, folder.write("in", content));
    DeviceFile const output(backend, folder.path("out"), writable);
    Queue queue{Device(backend)};
    auto const memory = queue.make<std::byte>(bytes);
    auto const ranges = shuffled_ranges(memory, bytes);
    auto const read = [&](Index) {
      // It must not land after the file's bytes.
      queue.upload(memory, std::vector<std::byte>(bytes));
      input.read(queue, ranges);
    };
    in_batch ? queue.batch(1, read) : read(0);
    std::string expected;
    for (auto const& range : ranges) expected += content.substr(range.offset, range.memory.capacity());
    CHECK((text_of(queue, memory) == expected));
    output.write(queue, ranges);
    CHECK((folder.read("out") == content));
    CHECK(input.traffic().bytes == content.size());
    return {input.traffic(), output.traffic()};
  }
}  // namespace

TEST_CASE("ranges of a file come to the device and go back, in any order") {
  FOR_EACH_BACKEND;
  Variable const choice("SLUICE_CUFILE", "off");
  for (auto const& traffic : check_round_trip(backend, GENERATE(1, 1000, 70'001), GENERATE(false, true)))
    CHECK(traffic.route == (backend == Backend::cpu ? FileRoute::host : FileRoute::pinned));
}

TEST_CASE("a file of several waves arrives whole") {
  FOR_EACH_BACKEND;
  Variable const choice("SLUICE_CUFILE", "off");
  check_round_trip(backend, (33 << 20) + 5, false);
}

// The failing call is cuFile's own, as it opens without its driver.
TEST_CASE("NVIDIA's cuFile moves a file whole, or says why it did not", "[failing-cuda-call]") {
  SKIP_WITHOUT_GPU;
  Variable const choice("SLUICE_CUFILE", "on");
  for (auto const& traffic : check_round_trip(Backend::cuda, GENERATE(1000, (33 << 20) + 5), GENERATE(false, true))) {
    CHECK(traffic.reason.empty() == (traffic.route == FileRoute::direct));
    if (traffic.route == FileRoute::pinned) WARN("cuFile was not used: " << traffic.reason);
  }
}

TEST_CASE("neighbouring ranges of a file are read in one call") {
  FOR_EACH_BACKEND;
  Variable const choice("SLUICE_CUFILE", "off");
  Scratch const folder;
  DeviceFile const file(backend, folder.write("in", "abcdefgh"));
  Queue queue{Device(backend)};
  auto const memory = queue.make<std::byte>(6);
  file.read(queue, std::vector<FileRange>{
                       {2, memory.subspan(2, 2)}, {6, memory.subspan(4, 2)}, {0, memory.subspan(0, 2)}, {99, {}}});
  CHECK(queue.counts().copies_issued == (backend == Backend::cpu ? 0 : 2));
  CHECK(file.traffic().calls == 2);
  CHECK(text_of(queue, memory) == "abcdgh");
}

TEST_CASE("writing ranges keeps the rest of a file") {
  FOR_EACH_BACKEND;
  Scratch const folder;
  DeviceFile const file(backend, folder.write("both", "abcdefgh"), writable);
  Queue queue{Device(backend)};
  auto const memory = queue.make<std::byte>(2);
  file.read(queue, std::vector<FileRange>{{0, memory}});
  file.write(queue, std::vector<FileRange>{{3, memory}, {7, memory}});
  CHECK(folder.read("both") == "abcabfgab");
  CHECK_THROWS_WITH(file.write(queue, std::vector<FileRange>{{0, memory}, {1, memory}}), mentions("both write byte 1"));
}

TEST_CASE("what cannot be read or written is named") {
  FOR_EACH_BACKEND;
  Scratch const folder;
  CHECK_THROWS_WITH(DeviceFile(backend, folder.path("none")), mentions("none': No such file"));
  CHECK_THROWS_WITH(DeviceFile(backend, folder.path("")), mentions("is not a regular file"));
  DeviceFile const file(backend, folder.write("short", "abc"));
  Queue queue{Device(backend)};
  auto const memory = queue.make<std::byte>(2);
  CHECK_THROWS_WITH(file.read(queue, std::vector<FileRange>{{2, memory}}), mentions("short' ends before"));
  CHECK_THROWS_WITH(file.read(queue, std::vector<FileRange>{{UINT64_MAX, memory}}), mentions("cannot have a byte"));
  CHECK_THROWS_WITH(file.write(queue, std::vector<FileRange>{{0, memory}}), mentions("only for reading"));
  Queue other{Device(backend == Backend::cpu ? Backend::emulated : Backend::cpu)};
  CHECK_THROWS_WITH(file.read(other, {}), mentions("is open for"));
}

TEST_CASE("cuFile is ordered after earlier commands, and its failure loses nothing") {
  if (!std::filesystem::exists(SLUICE_STAND_INS "/libcufile.so")) {
    WARN("skipped: the stand-ins need NVIDIA's wheels");
    return;
  }
  Variable const stand_ins("SLUICE_STAND_INS", SLUICE_STAND_INS);
  Variable const choice("SLUICE_CUFILE", "on");
  auto const [way, route, reason] = GENERATE(table<char const*, FileRoute, char const*>(
      {{"works", FileRoute::cufile, "compatibility mode"},
       {"refuses_files", FileRoute::pinned, "cuFileHandleRegister failed with status 5008"},
       {"fails_later", FileRoute::pinned, "failed: status 5030"}}));
  Variable const behaviour("CUFILE_STAND_IN", way);
  for (auto const& traffic : check_round_trip(Backend::emulated, 70'001, GENERATE(false, true))) {
    if (traffic.reason.find("O_DIRECT") != std::string::npos) {
      WARN("skipped: the temporary folder has no O_DIRECT");
      continue;
    }
    CHECK(traffic.route == route);
    CHECK_THAT(traffic.reason, mentions(reason));
  }
}
