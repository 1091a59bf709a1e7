#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <random>
#include <string>
#include <vector>

#include "test/plugins/IO/Reading.h"
#include "test/support/Catch.h"

using namespace sluice;
using namespace sluice::io;
using namespace sluice::io::test;

namespace {
  using Cells = std::vector<std::string>;

  Schema const& schema() {
    static Schema const columns{{"x", ColumnType::float32, {}},
                                {"time", ColumnType::float64, {}},
                                {"id", ColumnType::int64, {}},
                                {"note", ColumnType::text, {}}};
    return columns;
  }

  /// A table that is written twice: in a random dialect, and as the clean rows that reading it must give.
  class RandomTable {
   public:
    explicit RandomTable(unsigned seed) : random_(seed) {
      std::ranges::shuffle(order_, random_);
      text_ += pick({"", "\xEF\xBB\xBF"}) + pick({"", "Some title" + line_end_, "# a \"remark" + line_end_});
      write_row({"event", pick({"x", "X"}), "time", "id", "note", "unused"});
      std::uint64_t event = random_() % 1000;
      // A file needs one number that shows what its commas are.
      add_row(event, 0.5F);
      for (auto rows = random_() % 60; rows > 0; --rows) {
        event += one_in(5) ? 1 + random_() % 3 : 0;
        add_row(event, any_float<float, std::uint32_t>());
        text_ += one_in(8) ? pick({"", "  ", "# 1,\"2", separator_ + separator_}) + line_end_ : "";
      }
      text_.resize(text_.size() - (one_in(2) ? line_end_.size() : 0));
    }

    std::string const& text() const { return text_; }
    std::string const& clean_rows() const { return clean_rows_; }

   private:
    bool one_in(unsigned cases) { return random_() % cases == 0; }
    std::string pick(Cells const& choices) { return choices[random_() % choices.size()]; }

    template <class Float, class Bits>
    Float any_float() {
      auto const any = std::bit_cast<Float>(static_cast<Bits>(random_()));
      return one_in(3) && std::isfinite(any)
                 ? any
                 : static_cast<Float>(static_cast<int>(random_() % 2'000'000) - 1'000'000) / 1000;
    }

    template <class Float>
    std::string spell(Float value) {
      auto text = one_in(4) ? fmt::format("{:+.18e}", value) : fmt::format("{}", value);
      std::ranges::replace(text, '.', decimal_mark_);
      return text;
    }

    void add_row(std::uint64_t event, float x) {
      auto const time = any_float<double, std::uint64_t>();
      auto const id = static_cast<std::int64_t>(random_()) >> (random_() % 64);
      std::string note;
      for (auto parts = random_() % 4; parts > 0; --parts) {
        note += pick({"a", " ", ",", ";", "\t", "\"", "\n", "#", "="});
      }
      write_row({std::to_string(event), spell(x), spell(time), std::to_string(id), note, note});
      std::string_view const note_cell = note;
      std::array const columns{ColumnCells{ColumnType::float32, &x}, ColumnCells{ColumnType::float64, &time},
                               ColumnCells{ColumnType::int64, &id}, ColumnCells{ColumnType::text, &note_cell}};
      append_rows(clean_rows_, {.number = event, .columns = columns, .rows = 1, .file = {}});
    }

    void write_row(Cells const& cells) {
      for (auto const field : order_) {
        text_ += quoted_if_needed(cells[field]) + (field == order_.back() ? "" : separator_);
      }
      text_ += (one_in(10) ? separator_ : "") + line_end_;
    }

    std::string quoted_if_needed(std::string const& cell) {
      if (!cell.empty() && cell.find_first_of(separator_ + " \t\"\n#") == std::string::npos && !one_in(6)) {
        return cell;
      }
      std::string quoted = "\"";
      for (auto const c : cell) {
        quoted += c == '\n' ? line_end_ : std::string(c == '"' ? 2 : 1, c);
      }
      return quoted + '"';
    }

    std::mt19937_64 random_;
    std::string separator_ = pick({",", ", ", ";", "\t", "|", " ", "   "});
    std::string line_end_ = pick({"\n", "\r\n", "\r"});
    char decimal_mark_ = one_in(2) ? '.' : ',';
    std::array<std::size_t, 6> order_{0, 1, 2, 3, 4, 5};
    std::string text_;
    std::string clean_rows_;
  };
}  // namespace

TEST_CASE("random tables in random dialects read back equal at any block size", "[csv]") {
  auto const seed = GENERATE(range(0U, 500U));
  RandomTable const table(seed);
  std::mt19937 random(seed);
  Reading const options{.block_bytes = 1 + random() % (1U << random() % 12)};
  CAPTURE(seed, options.block_bytes, table.text());
  REQUIRE(read_text(seed % 5 == 0 ? gzipped(table.text()) : table.text(), schema(), options) == table.clean_rows());
}

TEST_CASE("the shards of random tables give each row once, in order", "[csv]") {
  auto const seed = GENERATE(range(0U, 300U));
  Scratch const scratch;
  std::vector<std::string> paths;
  std::string expected;
  for (auto file = 0U; file <= seed % 3; ++file) {
    RandomTable const table(seed + 1000 * file);
    paths.push_back(scratch.write(std::to_string(file), (seed + file) % 7 == 0 ? gzipped(table.text()) : table.text()));
    expected += table.clean_rows();
  }
  CAPTURE(seed, scratch.read("0"));
  REQUIRE(read_in_shards(paths, schema(), 2 + seed % 11) == expected);
}

TEST_CASE("lines in a quoted cell that look like rows never start a shard", "[csv]") {
  std::string text = "event,x,note\n";
  // Long enough that the search does not go back to the top.
  auto const lines = fmt::format("100,1,{0}\n101,1,{0}\n102,1,{0}\n", std::string(1000, 'a'));
  auto const* const last_line = GENERATE("103,1,d", "", "1,\"\"2");
  for (int event = 0; event < 1500; ++event) {
    text += fmt::format("{0},1,plain\n{0},2,\"one\n{1}{2}\"\n", event, lines, last_line);
  }
  Scratch const scratch;
  std::vector const paths{scratch.write("in.csv", text)};
  Schema const columns{{"x", ColumnType::int32, {}}, {"note", ColumnType::text, {}}};
  bool const are_equal = read_in_shards(paths, columns, 13) == read_files(paths, columns);
  CAPTURE(last_line);
  REQUIRE(are_equal);
}

TEST_CASE("the stretches of a file may be parsed in any order", "[csv]") {
  auto const seed = GENERATE(range(0U, 200U));
  Scratch const scratch;
  auto const path = scratch.write("in.csv", RandomTable(seed).text());
  CutRules const rules{schema(), 1 + seed % 90, {}};
  auto const count = [&](bool is_shuffled) {
    std::vector<FileCutter::Stretch> stretches;
    for (auto const cutter = cut_csv({path}, rules, nullptr); stretches.empty() || !stretches.back().last;) {
      stretches.push_back(cutter->next().value_or(last_stretch()));
    }
    if (is_shuffled) std::ranges::shuffle(stretches, std::mt19937(seed));
    std::size_t rows = 0;
    for (auto const& stretch : stretches) {
      auto const block = stretch.parse();
      REQUIRE(!block->bad_line);
      rows += block->rows;
    }
    return rows;
  };
  CHECK(count(true) == count(false));
}

TEST_CASE("a file that is cut short while it is read is an error", "[csv]") {
  Scratch const scratch;
  auto const path = scratch.write("in.csv", "x,y\n1,2\n3,4\n5,6\n7,8\n9,0\n1,2\n3,4\n5,6\n");
  CutRules const rules{hit_schema(), 16, {}};
  auto const cutter = cut_csv({path}, rules, nullptr);
  CHECK(cutter->next().value_or(last_stretch()).parse()->rows > 0);
  std::filesystem::resize_file(path, 24);
  CHECK_THROWS_WITH(cutter->next().value_or(last_stretch()).parse(), mentions("the input has changed"));
}

TEST_CASE("a damaged table gives the same rows and the same error at any block size", "[csv]") {
  constexpr std::string_view damage = "\"\"\n\r,;.# \te-1x";
  auto const seed = GENERATE(range(0U, 500U));
  auto text = RandomTable(seed).text();
  std::mt19937 random(seed);
  for (auto changes = 1 + random() % 3; changes > 0; --changes) {
    auto const place = random() % std::min<std::size_t>(text.size(), seed % 2 == 0 ? 80 : text.size());
    text[place] = damage[random() % damage.size()];
  }
  CAPTURE(seed, text);
  REQUIRE(read_text(text, schema(), {.block_bytes = 1 + random() % 100}) == read_text(text, schema()));
}
