#include <string>
#include <string_view>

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

TEST_CASE("UTF-16 is read in both byte orders, with or without its mark", "[csv]") {
  std::u16string const text = u"x\ty\tnote\r\n1\t2\t\u00e9\u20ac\U0001F600\r\n";
  auto const marked = GENERATE(true, false);
  auto const bytes = utf16((marked ? u"\uFEFF" : u"") + text, GENERATE(true, false));
  CHECK(read_text(bytes, with_note(), any_block_size()) == "0,1,2,0,1,\u00e9\u20ac\U0001F600\n");
  CHECK(read_text(bytes + "1", with_note()) == "in.csv: the UTF-16 text is truncated in the middle of a character");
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

TEST_CASE("text passes through, and a number in it loses its decimal comma", "[csv]") {
  CHECK(read_text("x;y;note\n1,5;2;3,250\n1;2; a,b \n1;2;\"c\"\"\r\nd\"\n", with_note()) ==
        "0,1.5,2,0,1,3.250\n0,1,2,0,1,\"a,b\"\n0,1,2,0,1,\"c\"\"\nd\"\n");
  CHECK(read_text("x,y,note\n1.5,2,\"3,250\"\n", with_note()) == "0,1.5,2,0,1,\"3,250\"\n");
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
      {"x,y\nNaN,1\n", "in.csv:2: column 'x': 'NaN' is not a finite number"},
      {"x,y\n1,-inf\n", "in.csv:2: column 'y': '-inf' is not a finite number"},
      {"x,y\n1,1e39\n", "in.csv:2: column 'y': '1e39' is beyond the range of float32"},
      {"x,y\n#N/A,2\n", "in.csv:2: column 'x': '#N/A' is a spreadsheet's error"},
      {"#DIV/0!,2,0,1\n1,2,0,1\n", "in.csv:1: column 'x': '#DIV/0!' is a spreadsheet's error"},
      {"id,x,y\n#7,1,2\n", "in.csv:2: '#7' may start a comment or a row"},
      {"abc,2,0,1\n1,2,0,1\n", "in.csv:1: column 'x': 'abc' is not a number"},
      {"nan nan 0 1\n1 2 0 1\n", "in.csv:1: column 'x': 'nan' is not a finite number"},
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
