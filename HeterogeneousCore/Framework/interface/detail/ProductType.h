#pragma once

#include <memory>
#include <string>
#include <type_traits>
#include <typeinfo>

#include "HeterogeneousCore/Framework/interface/Conversion.h"
#include "HeterogeneousCore/Table/interface/Schema.h"

namespace sluice::detail {
  template <class T>
  concept TableType = requires {
    T::schema();
    typename T::ConstHandle;
  };

  template <class T>
  concept HasToDevice = requires(ToDevice& transfer, T const& from) { to_device(transfer, from); };

  template <class T>
  using OnDevice = decltype(to_device(std::declval<ToDevice&>(), std::declval<T const&>()));

  template <class T>
  concept HasToHost =
      HasToDevice<T> && requires(ToHost& transfer, OnDevice<T> const& from, T& to) { to_host(transfer, from, to); };

  /// What a port holds, as the framework needs to know it.
  struct ProductType {
    enum class Form { table, value, array, object };

    Form form = Form::table;
    Schema columns;  ///< Of a table.

    // Of the other forms:
    std::type_info const* identity = nullptr;
    std::size_t cell_bytes = 0;
    std::size_t alignment = 0;
    std::shared_ptr<void> (*to_device)(ToDevice&, void const* from) = nullptr;
    std::shared_ptr<void> (*to_host)(ToHost&, void const* from) = nullptr;
  };

  template <class T>
  constexpr ProductType::Form form_of() {
    if constexpr (TableType<T>) {
      return ProductType::Form::table;
    } else if constexpr (std::is_unbounded_array_v<T>) {
      static_assert(std::is_trivially_copyable_v<std::remove_extent_t<T>>,
                    "the elements of an array product must be trivially copyable; for others use a std::vector");
      return ProductType::Form::array;
    } else {
      return std::is_trivially_copyable_v<T> && !HasToDevice<T> ? ProductType::Form::value : ProductType::Form::object;
    }
  }

  template <class T>
  std::shared_ptr<void> convert_to_device(ToDevice& transfer, void const* from) {
    return std::make_shared<OnDevice<T>>(to_device(transfer, *static_cast<T const*>(from)));
  }

  template <class T>
  std::shared_ptr<void> convert_to_host(ToHost& transfer, void const* from) {
    auto made = std::make_shared<T>();
    to_host(transfer, *static_cast<OnDevice<T> const*>(from), *made);
    return made;
  }

  template <class T>
  ProductType product_type() {
    ProductType type;
    type.form = form_of<T>();
    if constexpr (TableType<T>) {
      type.columns = T::schema();
    } else {
      using Cell = std::remove_extent_t<T>;
      static_assert(alignof(Cell) <= 256, "a product's type is over-aligned");
      type.identity = &typeid(Cell);
      type.cell_bytes = sizeof(Cell);
      type.alignment = alignof(Cell);
      if constexpr (form_of<T>() == ProductType::Form::object) {
        if constexpr (HasToDevice<T>) type.to_device = &convert_to_device<T>;
        if constexpr (HasToHost<T>) type.to_host = &convert_to_host<T>;
      }
    }
    return type;
  }

  /// Like "a table", "Beam" or "Beam[]".
  SLUICE_API std::string name_of(ProductType const& type);

  /// Whether both are tables, or else the same C++ type.
  SLUICE_API bool is_same_type(ProductType const& a, ProductType const& b);
}  // namespace sluice::detail
