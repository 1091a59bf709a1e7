#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "HeterogeneousCore/Table/interface/ColumnType.h"

namespace sluice::python {
  /// The type of an array's elements, in the terms of each protocol.
  struct DType {
    /// These throw `std::invalid_argument` if there is none.
    static DType const& named(std::string_view name);
    static DType const& of(ColumnType type);
    static DType const& of_dlpack(std::uint8_t code, std::uint8_t bits);
    static DType const& of_buffer(std::string_view format, std::size_t bytes);

    std::string_view name;
    std::uint8_t bytes;
    std::uint8_t dlpack_code;
    char const* buffer_format;         ///< Null if Python has none.
    std::optional<ColumnType> column;  ///< Only these can be converted, or be in a product.
  };
}  // namespace sluice::python
