#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <random>
#include <string>
#include <type_traits>
#include <vector>

#include "plugins/IO/src/csv/Number.h"
#include "test/plugins/IO/Reading.h"
#include "test/support/Catch.h"

using namespace sluice;
using namespace sluice::io;
using namespace sluice::io::test;

namespace {
  template <class T>
  std::string written(ColumnType type, T value) {
    std::string row;
    std::array const columns{ColumnCells{type, &value}};
    append_rows(row, {.columns = columns, .rows = 1, .file = {}});
    return row.substr(0, row.size() - 1);
  }

  std::string shortest(float value) {
    std::array<char, 32> text{};
    return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr};
  }

  std::string as_cell(std::string_view text) {
    std::string cell;
    append_text(cell, text);
    return cell;
  }
}  // namespace

TEST_CASE("a float32 is rounded once, not by way of a double", "[csv]") {
  // Just above the midpoint of two floats, by less than a double can tell.
  CHECK(parse_number<float>("1.00000005960464477539062501").value == std::nextafter(1.0F, 2.0F));
  CHECK(parse_number<float>("1.000000059604644775390625").value == 1.0F);
}

TEST_CASE("short decimals are read as strtof reads them", "[csv]") {
  std::mt19937 random(1);
  std::string text = "x\n";
  std::string expected;
  for (int row = 0; row < 20'000; ++row) {
    auto const whole = random() % (1U << random() % 26);
    auto const fraction = random() % (1U << random() % 26);
    auto const number = fmt::format("{}{}.{:0{}}", row % 2 == 0 ? "-" : "", whole, fraction, 1 + random() % 12);
    text += number + '\n';
    expected += "0," + shortest(std::strtof(number.c_str(), nullptr)) + '\n';
  }
  CHECK(read_text(text, {{"x", ColumnType::float32, {}}}) == expected);
}

TEST_CASE("the quick ways of reading a cell agree with the general one", "[csv]") {
  std::mt19937 random(GENERATE(range(0U, 20U)));
  auto const pick = [&](std::vector<std::string> const& parts) { return parts[random() % parts.size()]; };
  auto const check = [&]<class T>(std::type_identity<T>, std::string const& number) {
    auto const quote = pick({"", "\""});
    auto const result =
        read_text("x;y\n" + pick({"", " "}) + quote + number + quote + ";y\n", {{"x", column_type_of<T>}});
    auto const parsed = parse_number<T>(number);
    CAPTURE(number);
    CHECK(result == (parsed.fault == NumberFault::none
                         ? "0," + written(column_type_of<T>, parsed.value) + "\n"
                         : "in.csv:2: column 'x': " + describe(parsed.fault, number, name_of(column_type_of<T>))));
  };
  for (int cell = 0; cell < 50; ++cell) {
    auto const number = pick({"", "", "-", "+"}) + pick({"", "0", "12", "16777217", "99999999999999999999"}) +
                        pick({"", ".", ".0", ",50", ".125", ".000000000000000000"}) +
                        pick({"", "", "e", "e+00", "e+02", "e+021", "e-01", "E40"});
    check(std::type_identity<float>{}, number);
    check(std::type_identity<std::int32_t>{}, number);
  }
}

TEST_CASE("plain rows give what quoted ones do, for every type", "[csv]") {
  auto const type = static_cast<ColumnType>(GENERATE(range(0, static_cast<int>(ColumnType::text) + 1)));
  auto const seed = GENERATE(range(0U, 40U));
  std::mt19937 random(seed);
  bool const is_float = type == ColumnType::float32 || type == ColumnType::float64;
  auto const digits = [&](std::size_t most) {
    std::string text(1 + random() % most, '0');
    for (auto& digit : text) digit = static_cast<char>('0' + random() % (type == ColumnType::boolean ? 2 : 10));
    return text;
  };
  std::string plain = "event;a;skipped;b\n";
  auto quoted = plain;
  for (int row = 0; row < 300; ++row) {
    for (int field = 0; field < 4; ++field) {
      auto cell = (random() % (is_float ? 2 : 100) == 0 ? "-" : "") + digits(random() % 50 == 0 ? 10 : size_of(type));
      if (is_float && random() % 5 != 0) cell += (seed % 2 == 0 && random() % 1000 != 0 ? "," : ".") + digits(8);
      if (is_float && random() % 8 == 0) cell = (seed % 2 == 0 ? "0," : random() % 2 == 0 ? "-0." : ".") + digits(8);
      if (random() % 1500 == 0) cell[random() % cell.size()] = "e.-+ /:\xFF"[random() % 8];
      if (field == 0) cell = std::to_string(99'999'980 + row / 7);
      auto const* const end = field < 3 ? ";" : seed % 3 == 0 ? "\r\n" : "\n";
      plain += cell + end;
      quoted += '"' + std::string(trimmed(cell)) + '"' + end;
    }
  }
  Schema const schema{{"a", type, {}}, {"b", type, {}}};
  CHECK(read_text(plain, schema) == read_text(quoted, schema));
}

TEST_CASE("floats at the ends of the range are kept, flushed or refused", "[csv]") {
  CHECK(parse_number<float>("3.4028235e38").value == std::numeric_limits<float>::max());
  CHECK(parse_number<float>("3.4028236e38").fault == NumberFault::out_of_range);
  CHECK(parse_number<float>("1e-45").value == std::numeric_limits<float>::denorm_min());
  CHECK(parse_number<float>("1e-999999999999999999999").fault == NumberFault::none);
  CHECK(parse_number<double>("1e999999999999999999999").fault == NumberFault::out_of_range);
}

TEST_CASE("integers are exact in any notation", "[csv]") {
  CHECK(parse_number<std::int64_t>("9007199254740993.0").value == 9007199254740993);
  CHECK(parse_number<std::int64_t>("-9.223372036854775808e18").value == std::numeric_limits<std::int64_t>::min());
  CHECK(parse_number<std::int64_t>("9223372036854775808").fault == NumberFault::out_of_range);
  CHECK(parse_number<std::uint64_t>("18446744073709551616").fault == NumberFault::out_of_range);
  CHECK(parse_number<std::uint8_t>("25500e-2").value == 255);
  CHECK(parse_number<std::uint8_t>("-0").fault == NumberFault::none);
  CHECK(parse_number<std::int32_t>("1.00000000000000000000001").fault == NumberFault::fractional);
  CHECK(parse_number<bool>("True").value);
  CHECK(parse_number<bool>("2").fault == NumberFault::out_of_range);
}

TEST_CASE("only a whole cell counts as a number", "[csv]") {
  auto const* const text = GENERATE("-", ".", "1e", "e5", "+-1", "1.2.3", "0x10", "1 2", "5-", "(5)", "1,", "1f");
  CAPTURE(text);
  CHECK(parse_number<double>(text).fault == NumberFault::not_a_number);
}

TEST_CASE("floats are written in the shortest form that reads back", "[csv]") {
  for (int thousandths = -1'100'000; thousandths < 1'100'000; thousandths += std::abs(thousandths) < 2000 ? 1 : 97) {
    auto const value = static_cast<float>(thousandths) / 1000;
    for (auto const near : {value, std::nextafter(value, 0.0F)}) {
      if (written(ColumnType::float32, near) != shortest(near)) {
        FAIL(shortest(near) << " is written as " << written(ColumnType::float32, near));
      }
    }
  }
  CHECK(written(ColumnType::float32, -0.0F) == "-0");
  CHECK(written(ColumnType::float32, std::numeric_limits<float>::infinity()) == "inf");
  CHECK(written(ColumnType::float32, -std::numeric_limits<float>::quiet_NaN()) == "nan");
  CHECK(written(ColumnType::float64, -std::numeric_limits<double>::min()) == "-2.2250738585072014e-308");
  CHECK(written(ColumnType::boolean, true) == "1");
  CHECK(written(ColumnType::int8, std::int8_t{-128}) == "-128");
}

TEST_CASE("written text cannot run as a formula, and numbers stay numbers", "[csv]") {
  CHECK(as_cell("=1+1") == "'=1+1");
  CHECK(as_cell("-2+3") == "'-2+3");
  CHECK(as_cell("@SUM(A1)") == "'@SUM(A1)");
  CHECK(as_cell(" +cmd") == "\"' +cmd\"");
  CHECK(as_cell("a;=1") == "\"a;=1\"");
  CHECK(as_cell("say \"a\"") == "\"say \"\"a\"\"\"");
  CHECK(as_cell("-") == "-");
  CHECK(as_cell("+") == "+");
  CHECK(as_cell("-1,2") == "\"-1,2\"");
  CHECK(as_cell("-3.5") == "-3.5");
  CHECK(as_cell("+1e5") == "+1e5");
}
