#include "python/src/DType.h"

#include <arrow/c/dlpack_abi.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <stdexcept>

namespace sluice::python {
  namespace {
    using enum ColumnType;
    constexpr std::array<DType, 15> all{{{"bool", 1, kDLBool, "?", boolean},
                                         {"int8", 1, kDLInt, "b", int8},
                                         {"int16", 2, kDLInt, "h", int16},
                                         {"int32", 4, kDLInt, "i", int32},
                                         {"int64", 8, kDLInt, "l", int64},
                                         {"uint8", 1, kDLUInt, "B", uint8},
                                         {"uint16", 2, kDLUInt, "H", uint16},
                                         {"uint32", 4, kDLUInt, "I", uint32},
                                         {"uint64", 8, kDLUInt, "L", uint64},
                                         {"float16", 2, kDLFloat, "e", {}},
                                         {"float32", 4, kDLFloat, "f", float32},
                                         {"float64", 8, kDLFloat, "d", float64},
                                         {"bfloat16", 2, kDLBfloat, nullptr, {}},
                                         {"complex64", 8, kDLComplex, "Zf", {}},
                                         {"complex128", 16, kDLComplex, "Zd", {}}}};

    template <class Matches, class Describe>
    DType const& find_dtype(Matches matches, Describe describe) {
      auto const found = std::ranges::find_if(all, matches);
      if (found != all.end()) return *found;
      throw std::invalid_argument(
          fmt::format("an array holds bools or numbers in the machine's byte order, not {}", describe()));
    }
  }  // namespace

  DType const& DType::named(std::string_view name) {
    return find_dtype([&](DType const& type) { return type.name == name; }, [&] { return name; });
  }

  DType const& DType::of(ColumnType column) {
    return find_dtype([&](DType const& type) { return type.column == column; }, [&] { return name_of(column); });
  }

  DType const& DType::of_dlpack(std::uint8_t code, std::uint8_t bits) {
    return find_dtype([&](DType const& type) { return type.dlpack_code == code && 8 * type.bytes == bits; },
                      [&] { return fmt::format("DLPack's type {} of {} bits", code, bits); });
  }

  DType const& DType::of_buffer(std::string_view format, std::size_t bytes) {
    auto const bare = format.substr(format.find_first_of("@=<") == 0 ? 1 : 0);
    // The letter of an integer does not tell its size.
    auto const is_among = [&](std::string_view letters) {
      return bare.size() == 1 && letters.find(bare) != std::string_view::npos;
    };
    return find_dtype(
        [&](DType const& type) {
          if (type.bytes != bytes) return false;
          if (type.dlpack_code == kDLInt) return is_among("bhilqn");
          if (type.dlpack_code == kDLUInt) return is_among("BHILQN");
          return type.buffer_format && bare == type.buffer_format;
        },
        [&] { return fmt::format("the format '{}'", format); });
  }
}  // namespace sluice::python
