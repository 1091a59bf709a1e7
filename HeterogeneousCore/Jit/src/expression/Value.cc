#include "HeterogeneousCore/Jit/src/expression/Value.h"

#include <fmt/format.h>

#include <bit>

#include "HeterogeneousCore/Jit/src/Program.h"

namespace sluice::detail {
  namespace {
    using enum ColumnType;

    ColumnType promote(ColumnType a, ColumnType b) {
      if (a == boolean || b == boolean) return a == boolean ? b : a;
      if (is_float(a) || is_float(b)) return float_type(a) == float32 ? float_type(b) : float64;
      if (is_signed_integer(a) == is_signed_integer(b)) return size_of(a) > size_of(b) ? a : b;
      if (is_signed_integer(b)) std::swap(a, b);
      if (size_of(a) > size_of(b)) return a;
      return b == uint8 ? int16 : b == uint16 ? int32 : b == uint32 ? int64 : float64;
    }
  }  // namespace

  Value Value::of_whole(WholeNumber number) {
    auto const type = number < 0 || holds(int64, number) ? int64 : uint64;
    if (!holds(type, number)) throw Mistake("this whole number needs more than 64 bits; write it with a point");
    return {type, fmt::format("{}({}UL)", cpp_name(type), static_cast<std::uint64_t>(number)), true, number};
  }

  Value Value::of_fraction(double number) {
    return {float64, fmt::format("bit_cast<double>({:#x}UL)", std::bit_cast<std::uint64_t>(number)), true, {}, number};
  }

  bool is_float(ColumnType type) { return type == float32 || type == float64; }
  bool is_signed_integer(ColumnType type) { return type >= int8 && type <= int64; }

  bool holds(ColumnType type, WholeNumber number) {
    auto const digits = type == boolean ? 1 : 8 * size_of(type) - (is_signed_integer(type) ? 1 : 0);
    auto const past = WholeNumber{1} << digits;
    return number < past && number >= (is_signed_integer(type) ? -past : 0);
  }

  ColumnType common_type(Value const& a, Value const& b) {
    if (a.is_weak == b.is_weak) return promote(a.type, b.type);
    auto const& weak = a.is_weak ? a : b;
    auto const strong = a.is_weak ? b.type : a.type;
    if (is_float(strong)) return strong;
    return is_float(weak.type) ? float64 : strong == boolean ? int64 : strong;
  }

  ColumnType float_type(ColumnType type) { return is_float(type) ? type : size_of(type) <= 2 ? float32 : float64; }

  ColumnType common_float_type(Value const& a, Value const& b) {
    if (a.is_weak || b.is_weak) return float_type(common_type(a, b));
    return promote(float_type(a.type), float_type(b.type));
  }

  std::string code_as(Value const& value, ColumnType type) {
    if (value.type == type) return value.code;
    if (value.whole && !is_float(type) && !holds(type, *value.whole)) {
      throw Mistake(
          fmt::format("{} does not fit into {}, the type of this operation; convert with int64() or float64()",
                      *value.whole, name_of(type)));
    }
    return fmt::format("static_cast<{}>({})", cpp_name(type), value.code);
  }
}  // namespace sluice::detail
