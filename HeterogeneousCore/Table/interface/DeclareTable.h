#pragma once

#include "HeterogeneousCore/Table/interface/Schema.h"
#include "HeterogeneousCore/Table/interface/detail/ColumnList.h"
#include "HeterogeneousCore/Table/interface/detail/TableView.h"

/// Declares a typed view of any table that has these columns. Each is `(type, name)`, or `(type, name, fallback)`
/// if a table may lack it:
///
///     SLUICE_TABLE(Hits, (float, x), (float, y), (float, weight, 1));
///
/// Kernels take `Hits::View` or `Hits::ConstView`, and index a column as `hits.x[i]`. A type may also be
/// `sluice::Scalar<T>`, `sluice::Links`, or a small vector or matrix like `sluice::Vector<float, 5>`. Such a type needs
/// an alias if its first size is not written as a number, or if the column has a fallback.
#define SLUICE_TABLE(Name, ...)                                                        \
  struct Name {                                                                        \
    using View = ::sluice::detail::TableView<Name, false>;                             \
    using ConstView = ::sluice::detail::TableView<Name, true>;                         \
    using Handle = ::sluice::detail::TableHandle<Name, false>;                         \
    using ConstHandle = ::sluice::detail::TableHandle<Name, true>;                     \
                                                                                       \
    static constexpr bool has_links = SLUICE_DETAIL_EACH(LINKS, __VA_ARGS__) false;    \
    static ::sluice::Schema schema() {                                                 \
      ::sluice::Schema sluice_schema;                                                  \
      SLUICE_DETAIL_EACH(SCHEMA, __VA_ARGS__)                                          \
      return sluice_schema;                                                            \
    }                                                                                  \
                                                                                       \
    template <template <class> class SluiceForm>                                       \
    struct Columns {                                                                   \
      SLUICE_DETAIL_EACH(MEMBER, __VA_ARGS__)                                          \
    };                                                                                 \
    template <class SluiceResult, class SluiceMake>                                    \
    static constexpr SluiceResult build(SluiceMake make) {                             \
      return {SLUICE_DETAIL_EACH(BUILD, __VA_ARGS__)};                                 \
    }                                                                                  \
    template <class SluiceResult, class SluiceFrom, class SluiceConvert>               \
    static constexpr SluiceResult map(SluiceFrom const& from, SluiceConvert convert) { \
      return {SLUICE_DETAIL_EACH(MAP, __VA_ARGS__)};                                   \
    }                                                                                  \
    template <class SluiceFrom, class SluiceVisit>                                     \
    static void for_each(SluiceFrom const& from, SluiceVisit visit) {                  \
      SLUICE_DETAIL_EACH(VISIT, __VA_ARGS__)                                           \
    }                                                                                  \
  }

#define SLUICE_DETAIL_MEMBER(type, name, ...) SluiceForm<SLUICE_DETAIL_TYPE type> name;
#define SLUICE_DETAIL_BUILD(type, ...) make(::std::type_identity<SLUICE_DETAIL_TYPE type>{}),
#define SLUICE_DETAIL_MAP(type, name, ...) convert(from.name),
#define SLUICE_DETAIL_VISIT(type, name, ...) visit(from.name);
#define SLUICE_DETAIL_LINKS(type, ...) ::std::is_same_v<SLUICE_DETAIL_TYPE type, ::sluice::Links> ||
#define SLUICE_DETAIL_SCHEMA(type, name, ...)                              \
  ::sluice::detail::declare_column<SLUICE_DETAIL_TYPE type>(sluice_schema, \
                                                            #name __VA_OPT__(, static_cast<double>(__VA_ARGS__)));
