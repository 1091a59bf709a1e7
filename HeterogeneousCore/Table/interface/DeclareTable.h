#pragma once

#include <boost/preprocessor/seq/for_each_i.hpp>
#include <boost/preprocessor/tuple/elem.hpp>
#include <boost/preprocessor/variadic/to_seq.hpp>

#include "HeterogeneousCore/Table/interface/Schema.h"
#include "HeterogeneousCore/Table/interface/detail/TableView.h"

/// Declares a typed view of any table that has these columns. Each is `(type, name)`, or `(type, name, fallback)`
/// if a table may lack it:
///
///     SLUICE_TABLE(Hits, (float, x), (float, y), (float, weight, 1));
///
/// Kernels take `Hits::View` or `Hits::ConstView`, and index a column as `hits.x[i]`. A type may also be
/// `sluice::Scalar<T>` or `sluice::Links`.
#define SLUICE_TABLE(Name, ...)                                                            \
  struct Name {                                                                            \
    using View = ::sluice::detail::TableView<Name, false>;                                 \
    using ConstView = ::sluice::detail::TableView<Name, true>;                             \
    using Handle = ::sluice::detail::TableHandle<Name, false>;                             \
    using ConstHandle = ::sluice::detail::TableHandle<Name, true>;                         \
                                                                                           \
    static constexpr bool has_links = SLUICE_DETAIL_EACH(LINKS, __VA_ARGS__) false;        \
    static ::sluice::Schema schema() { return {SLUICE_DETAIL_EACH(SCHEMA, __VA_ARGS__)}; } \
                                                                                           \
    template <template <class> class SluiceForm>                                           \
    struct Columns {                                                                       \
      SLUICE_DETAIL_EACH(MEMBER, __VA_ARGS__)                                              \
    };                                                                                     \
    template <class SluiceResult, class SluiceMake>                                        \
    static constexpr SluiceResult build(SluiceMake make) {                                 \
      return {SLUICE_DETAIL_EACH(BUILD, __VA_ARGS__)};                                     \
    }                                                                                      \
    template <class SluiceResult, class SluiceFrom, class SluiceConvert>                   \
    static constexpr SluiceResult map(SluiceFrom const& from, SluiceConvert convert) {     \
      return {SLUICE_DETAIL_EACH(MAP, __VA_ARGS__)};                                       \
    }                                                                                      \
  }

#define SLUICE_DETAIL_EACH(WHAT, ...) \
  BOOST_PP_SEQ_FOR_EACH_I(SLUICE_DETAIL_##WHAT, _, BOOST_PP_VARIADIC_TO_SEQ(__VA_ARGS__))

#define SLUICE_DETAIL_MEMBER(r, _, place, column) \
  SluiceForm<BOOST_PP_TUPLE_ELEM(0, column)> BOOST_PP_TUPLE_ELEM(1, column);
#define SLUICE_DETAIL_BUILD(r, _, place, column) make(::std::type_identity<BOOST_PP_TUPLE_ELEM(0, column)>{}, place),
#define SLUICE_DETAIL_MAP(r, _, place, column) convert(from.BOOST_PP_TUPLE_ELEM(1, column)),
#define SLUICE_DETAIL_LINKS(r, _, place, column) ::std::is_same_v<BOOST_PP_TUPLE_ELEM(0, column), ::sluice::Links> ||
#define SLUICE_DETAIL_SCHEMA(r, _, place, column) SLUICE_DETAIL_COLUMN column,
#define SLUICE_DETAIL_COLUMN(type, name, ...) \
  ::sluice::detail::declare_column<type>(#name __VA_OPT__(, static_cast<double>(__VA_ARGS__)))
