#include <array>
#include <string>
#include <string_view>

#include "plugins/IO/src/files/TextStream.h"
#include "test/plugins/IO/Reading.h"
#include "test/support/Catch.h"

using namespace sluice;
using namespace sluice::io;
using namespace sluice::io::test;

namespace {
  constexpr std::string_view clean_rows = "0,1.5,-2,3,0.25\n0,4,5.125,6,7\n";

  Reading any_block_size() { return {.block_bytes = GENERATE(as<std::size_t>(), 1, 7, 4096)}; }

  Schema with_note() {
    auto schema = hit_schema();
    schema.push_back({"note", ColumnType::text, {}});
    return schema;
  }
}  // namespace

TEST_CASE("every usual way of saving a CSV table gives the same rows", "[csv]") {
  auto const text = GENERATE(
      as<std::string>(), "x,y,layer,weight\n1.5,-2,3,0.25\n4,5.125,6,7\n", "1.5,-2,3.00,0.25\n4,5.125,6.00,7",
      "\xEF\xBB\xBFx,y,layer,weight\r\n1.5,-2,3,0.25\r\n4,5.125,6,7\r\n",
      "x,y,layer,weight\r1.5,-2,3,0.25\r4,5.125,6,7\r", "weight;Layer;Y;X\n0,25;3;-2;1,5\n7;6,00;5,125;4\n",
      "1,5;-2;3;0,25\n4;5,125;6;7\n", "1,5 -2 3 0,25\n4 5,125 6 7\n",
      "x,y,layer,weight\n\"1,5\",-2,3,\"0,25\"\n4,\"5,125\",6,7\n",
      "x\ty\tlayer\tweight\n1.5\t-2\t3\t0.25\n4\t5.125\t6\t7\n",
      "  x    y  layer weight \n 1.5  -2   3\t0.25\n 4  5.125 6 7  \n",
      "x|y|layer|weight\n1.5|-2|3|0.25\n4|5.125|6|7\n",
      "x , y , layer , weight\n+1.5 , -2 , +3 , .25\n4., 5125e-3, 0.6E1, 7\n",
      "\"x\",\"y\",\"layer\",\"weight\"\n\"1.5\",\"-2\",\"3\",\"0.25\"\n\"\",\"\",\"\",\"\"\n\"4\",\"5.125\",\"6\","
      "\"7\"\n",
      "\n# made \"today\nx,y,layer,weight\n\n1.5,-2,3,0.25\n  \n,,,\n#9,9,9,9\n # a,\"b\n4,5.125,6,7\n,,,\n\x1A",
      "Hits in x and y\nRun 12\n\nx,y,layer,weight\n1.5,-2,3,0.25\n4,5.125,6,7\n",
      "Exported,2024-01-02,,\nRows,2,,\nx,y,layer,weight\n1.5,-2,3,0.25\n4,5.125,6,7\n",
      "Hits of run 12\n1.5,-2,3,0.25\n4,5.125,6,7\n", "sep=;\nx;y;layer;weight\n1.5;-2;3;0.25\n4;5.125;6;7\n",
      "sep=:\n1.5:-2:3:0.25\n4:5.125:6:7\n", ",x,y,layer,weight\n0,1.5,-2,3,0.25\n1,4,5.125,6,7\n",
      " x y layer weight\n0 1.5 -2 3 0.25\n1 4 5.125 6 7\n", "# y,x,layer,weight\n-2,1.5,3,0.25\n5.125,4,6,7\n",
      "# y x layer weight\n# a remark\n-2,1.5,3.000000000000000000e+00,0.25\n5.125,4,6,7\n",
      "# columns: y, x, layer, weight\n-2 1.5 3 0.25\n5.125 4 6 7\n", "# y and x swapped\n1.5 -2 3 0.25\n4 5.125 6 7\n",
      "# y,x,layer,weight\nx,y,layer,weight\n1.5,-2,3,0.25\n4,5.125,6,7\n",
      "x,y,layer,weight,\n1.5,-2,3,0.25,\n4,5.125,6,7\n", "1.5,-2,3,0.25,\n4,5.125,6,7,,\n",
      "x [cm],y [cm],layer,\"weight\n(GeV)\"\n1.5,\xE2\x88\x92"
      "2,3,0.25\n4,5.125,6,7\n",
      "a,x,a,y,layer,weight\n\"one,\n\"\"two\"\"\n\",1.5,5\" disk,-2,3,0.25\n,4,,5.125,6,7\n",
      "```csv\nx,y,layer,weight\n1.5,-2,3,0.25\n4,5.125,6,7\n```\n");
  CAPTURE(text);
  CHECK(read_text(text, hit_schema(), any_block_size()) == clean_rows);
}

TEST_CASE("UTF-16 is read in both byte orders, by its mark or by the encoding given", "[csv]") {
  std::u16string const text = u"x\ty\tnote\r\n1\t2\t\u00e9\u20ac\U0001F600\r\n";
  std::string const rows = "0,1,2,0,1,\u00e9\u20ac\U0001F600\n";
  auto const little_endian = GENERATE(true, false);
  auto const marked = utf16(u"\uFEFF" + text, little_endian);
  auto const bare = utf16(text, little_endian);
  CHECK(read_text(marked, with_note(), any_block_size()) == rows);
  CHECK(read_text(gzipped(marked), with_note(), {.encoding = "latin1"}) == rows);
  CHECK(read_text(bare, with_note(), {.encoding = little_endian ? "UTF-16LE" : "utf-16be"}) == rows);
  CHECK_THAT(read_text(bare, with_note()), mentions("set the reader's encoding to UTF-16LE or UTF-16BE"));
  CHECK(read_text(marked + "1", with_note()) == "in.csv: the UTF-16 text is truncated in the middle of a character");
}

TEST_CASE("any encoding that iconv knows becomes UTF-8", "[csv]") {
  std::string text = "x,y,note\n";
  std::string rows;
  for (int row = 0; row < 40'000; ++row) {
    text += "1,2,\x93\xFA\x96\x7B\n";
    rows += "0,1,2,0,1,\u65E5\u672C\n";
  }
  CHECK((read_text(text, with_note(), {.encoding = "SHIFT_JIS"}) == rows));
  CHECK(read_text("x,y,note\n1,2,\x80", with_note(), {.encoding = "CP1252"}) == "0,1,2,0,1,\u20ac\n");
  CHECK_THAT(read_text("x,y\n\x80", hit_schema(), {.encoding = "ASCII"}), mentions("byte 4 (from 0) is not ASCII"));
  CHECK_THAT(read_text("x,y\n", hit_schema(), {.encoding = "runes"}), mentions("does not know the encoding 'runes'"));
}

TEST_CASE("gzip with a name in its header may arrive a byte at a time", "[csv]") {
  struct Trickle final : ByteStream {
    std::string_view bytes;
    bool is_quiet = false;

    std::optional<std::size_t> read(std::span<char> into) override {
      if (std::exchange(is_quiet, !is_quiet)) return std::nullopt;
      auto const count = bytes.copy(into.data(), 1);
      bytes.remove_prefix(count);
      return count;
    }
  };
  using namespace std::string_literals;
  auto member = gzipped(clean_rows);
  member[3] = 0x1C;  // an extra field, a name and a comment
  member.insert(10, "\x02\0abin.csv\0note\0"s);
  auto const bytes = member + member + "\0\0"s + member;
  Trickle source;
  source.bytes = bytes;
  TextStream stream(source, "in");
  std::string text;
  std::array<char, 5> piece{};
  for (auto count = stream.read(piece); count != 0; count = stream.read(piece)) {
    text.append(piece.data(), count.value_or(0));
  }
  CHECK(text == fmt::format("{0}{0}{0}", clean_rows));
}

TEST_CASE("gzip is known by its content, and may have several members", "[csv]") {
  auto const bytes = gzipped("x,y,layer,weight\n1.5,-2,") + gzipped("") + gzipped("3,0.25\n4,5.125,6,7\n");
  CHECK(read_text(bytes, hit_schema(), any_block_size()) == clean_rows);
}

TEST_CASE("gzip data that is cut short or altered is an error", "[csv]") {
  auto bytes = gzipped("x,y\n1,2\n3,4\n");
  for (std::size_t size = 2; size < bytes.size(); ++size) {
    CHECK(read_text(bytes.substr(0, size)) == "in.csv: the gzip data is truncated");
  }
  bytes[bytes.size() - 5] ^= 1;
  CHECK(read_text(bytes) == "in.csv: the gzip data is damaged: incorrect data check");
}

TEST_CASE("optional columns that a header lacks take their defaults", "[csv]") {
  CHECK(read_text("y,x\n1,2\n") == "0,2,1,0,1\n");
  CHECK(read_text("# y x\n1 2\n") == "0,2,1,0,1\n");
}

TEST_CASE("a name in the same letter case wins over one in another", "[csv]") {
  CHECK(read_text("X,x,y\n1,2,3\n") == "0,2,3,0,1\n");
}

TEST_CASE("text passes through unchanged", "[csv]") {
  CHECK(read_text("x;y;note\n1,5;2;3,250\n1;2; a,b \n1;2;\"c\"\"\r\nd\"\n", with_note()) ==
        "0,1.5,2,0,1,\"3,250\"\n0,1,2,0,1,\"a,b\"\n0,1,2,0,1,\"c\"\"\nd\"\n");
  CHECK(read_text("x,y,note\n1.5,2,\"3,250\"\n", with_note()) == "0,1.5,2,0,1,\"3,250\"\n");
}

TEST_CASE("infinity and NaN are floats", "[csv]") {
  CHECK(read_text("x,y\ninf,-Infinity\n NaN ,\"+INF\"\n") == "0,inf,-inf,0,1\n0,nan,inf,0,1\n");
  CHECK(read_text("nan nan 0 1\n1 2 0 1\n") == "0,nan,nan,0,1\n0,1,2,0,1\n");
  CHECK(read_text("inf,nan,0,1\n") == "0,inf,nan,0,1\n");
}

TEST_CASE("a line that starts with # is a row if its first cell is read as text", "[csv]") {
  CHECK(read_text("note,x,y\n#name,cm,cm\n#ff0000,1,2\n# a,3,4\n#remark\n#N/A,5,6\n", with_note()) ==
        "0,1,2,0,1,#ff0000\n0,5,6,0,1,#N/A\n");
}

TEST_CASE("an empty cell reads as the value given for its column", "[csv]") {
  Reading const options{.nulls = {{"x", "nan"}, {"layer", "-1"}, {"note", "5"}, {"weight", "heavy"}}};
  CHECK(read_text("x,y,layer,note\n,1,\"\",\n2,3, ,a\n", with_note(), options) == "0,nan,1,-1,1,\n0,2,3,-1,1,a\n");
  CHECK_THAT(read_text("x,y\n1,\n", hit_schema(), options), mentions("column 'y': the cell is empty"));
  CHECK(read_text("x,y,weight\n1,2,\n", hit_schema(), options) ==
        "in.csv:2: column 'weight': the value for an empty cell: 'heavy' is not a number");
}

TEST_CASE("a file and a luminosity block are part of the key only beside an event", "[csv]") {
  auto const keys = [](std::string_view text, Schema schema = {{"x", ColumnType::int32, {}}}) {
    Scratch const scratch;
    CutRules const rules{std::move(schema), 4096, {}};
    auto const stretch = cut_csv({scratch.write("in.csv", text)}, rules, nullptr)->next();
    auto const block = stretch ? stretch->parse() : nullptr;
    REQUIRE((block && !block->bad_line));
    std::string found;
    for (auto const& [key, row, line] : block->groups)
      found += fmt::format("{}:{}:{} ", key.event, key.block, key.file);
    return found;
  };
  constexpr std::string_view all = "event,LUMINOSITYBLOCK,x,file\n5,1,0,0\n5,1,0,0\n5,2,0,0\n5,2,0,1\n5,,0,a.root\n";
  CHECK(keys(all) == "5:1:0 5:2:0 5:2:1 5:0:0 ");
  CHECK(keys(all, {{"x", ColumnType::int32, {}}, {"file", ColumnType::text, {}}}) == keys(all));
  CHECK(keys("event,file,x\n5,1,0\n5,2,0\n") == "5:0:0 ");
  CHECK(keys("event,x,File\n5,0,1\n5,0,2\n") == "5:0:0 ");
  CHECK(keys("luminosityBlock,x,file\n5,0,1\n6,0,2\n") == "0:0:0 ");
}

TEST_CASE("a faulty CSV file is refused with its line and the cause", "[csv]") {
  auto const [text, message] = GENERATE(table<std::string, std::string>({
      {"", "in.csv:1: the file is empty"},
      {"\n# nothing\n", "in.csv:1: the file is empty"},
      {"x,y\n1,2\n3\n", "in.csv:3: ragged row: it has 1 field, but the header has 2"},
      {"x,y\r\n\r\n1,2,3\r\n", "in.csv:3: ragged row: it has 3 fields"},
      {"x,y,\n1,5,2,\n", "in.csv:2: ragged row: it has 3 fields"},
      {"1,2,3\n", "in.csv:1: ragged row: it has 3 fields, but 4 are expected without a header (x,y,layer,weight)"},
      {"# y,x,layer,weight,event\n1,2,3,4\n", "in.csv:2: ragged row"},
      {"x,layer,weight\n1,2,3\n", "in.csv:1: missing column 'y'; the header has 'x', 'layer', 'weight'"},
      {"Title\nx,name,weight\n1,a,3\n", "in.csv:2: missing column 'y'"},
      {"a,b,c,d\n1,2,3,4\n", "in.csv:1: missing column 'x'"},
      {"a b c d e\n1 2 3 4 5\n", "in.csv:1: missing column 'x'"},
      {"# u,v,layer,weight\n1,2,3,4\n", "in.csv:1: missing column 'x'"},
      {"# x y scan results\n1,2,3,4\n", "in.csv:1: cannot tell whether this comment is the header"},
      {"x,y,x\n1,2,3\n", "in.csv:1: duplicate column 'x', in fields 1 and 3"},
      {"x,y,layer\n1,2,0.5\n", "in.csv:2: column 'layer': '0.5' is not a whole number"},
      {"x,y,layer\n1,2,3000000000\n", "in.csv:2: column 'layer': '3000000000' is beyond the range of int32"},
      {"x,y\n1,abc\n", "in.csv:2: column 'y': 'abc' is not a number"},
      {"x y\n1 abc\n", "in.csv:2: column 'y': 'abc' is not a number"},
      {"x,y\n1,\xFF\x1B\n", "in.csv:2: column 'y': '\\xff\\x1b' is not a number"},
      {"x,y\n1,\n", "in.csv:2: column 'y': the cell is empty"},
      {"x,y,layer\n1,2,-inf\n", "in.csv:2: column 'layer': '-inf' is not a finite number"},
      {"x,y\n1,1e39\n", "in.csv:2: column 'y': '1e39' is beyond the range of float32"},
      {"x,y\n#N/A,2\n", "in.csv:2: column 'x': '#N/A' is a spreadsheet's error"},
      {"#DIV/0!,2,0,1\n1,2,0,1\n", "in.csv:1: column 'x': '#DIV/0!' is a spreadsheet's error"},
      {"id,x,y\n#7,1,2\n", "in.csv:2: '#7' may start a comment or a row"},
      {"abc,2,0,1\n1,2,0,1\n", "in.csv:1: column 'x': 'abc' is not a number"},
      {"1.5\n1,2,0,1\n", "in.csv:1: ragged row"},
      {"1;2;0;1x\n1,2,0,1\n", "in.csv:1: ragged row"},
      {"x,y\n\"1,234.5\",2\n", "in.csv:2: column 'x': '1,234.5' has a thousands separator"},
      {"x,y\n1.5,2\n\"1,234\",2\n", "in.csv:3: '1,234' here and '1.5' on line 2 mix commas and points"},
      {"x;y\n1.234;2\n1,5;2\n", "in.csv:3: '1,5' here and '1.234' on line 2 mix commas and points"},
      {"x,y\n1,2\n\"1,234\",2\n", "in.csv:3: '1,234' may have a decimal comma or a thousands separator"},
      {"x,y,note\n1,2,\"a\nb\"\n3,4,\"c\n5,6,d\n", "in.csv:4: a quote is opened and never closed"},
      {"x,y,note\n1,2,\"a\"b\n", "in.csv:2: text follows a closing quote"},
      {"x,y\n1,2\nx,y\n3,4\n", "in.csv:3: the header is repeated"},
      {"event,x,y\n-1,1,2\n", "in.csv:2: column 'event': '-1' is beyond the range of uint64"},
      {"\x7F"
       "ELF\x02\x01\x01",
       "in.csv:1: this is binary data"},
      {"PAR1\x15\x04", "in.csv: is a Parquet file"},
  }));
  CAPTURE(text);
  CHECK_THAT(read_text(text, hit_schema(), any_block_size()), Catch::Matchers::StartsWith(message));
}

TEST_CASE("a CSV line may have 1 MiB and no more", "[csv]") {
  auto const row = "1,2," + std::string((1U << 20U) - 4, 'a');
  auto const options = any_block_size();
  CHECK(read_text("x,y,note\r\n" + row + "\r\n", hit_schema(), options) == "0,1,2,0,1\n");
  auto const excess = std::string(GENERATE(1, 3'000'000), 'a');
  auto const too_long = Catch::Matchers::StartsWith("in.csv:2: the line is longer than 1 MiB");
  CHECK_THAT(read_text("x,y,note\n" + row + excess + "\n", hit_schema(), options), too_long);
  CHECK_THAT(read_text("x,y,note\n#" + row + excess + "\n", hit_schema(), options), too_long);
  CHECK_THAT(read_text("\n" + row + excess, hit_schema(), options), too_long);
  CHECK_THAT(read_text("x,y,note\n1,2,\"a\n" + row + "\n" + excess, hit_schema(), options),
             Catch::Matchers::StartsWith("in.csv:2: a quote is opened and not closed within 1 MiB"));
}
