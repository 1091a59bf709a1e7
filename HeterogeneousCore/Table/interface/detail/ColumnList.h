#pragma once

#include <boost/preprocessor/cat.hpp>
#include <boost/preprocessor/logical/bool.hpp>
#include <boost/preprocessor/seq/enum.hpp>
#include <boost/preprocessor/seq/for_each.hpp>
#include <boost/preprocessor/seq/pop_back.hpp>
#include <boost/preprocessor/seq/reverse.hpp>
#include <boost/preprocessor/variadic/to_seq.hpp>

// Takes apart the columns that `SLUICE_TABLE` is given.

/// Expands `WHAT((type), name)` or `WHAT((type), name, fallback)` for each column.
#define SLUICE_DETAIL_EACH(WHAT, ...) \
  BOOST_PP_SEQ_FOR_EACH(SLUICE_DETAIL_ONE, SLUICE_DETAIL_##WHAT, BOOST_PP_VARIADIC_TO_SEQ(__VA_ARGS__))
#define SLUICE_DETAIL_ONE(r, WHAT, column) SLUICE_DETAIL_CALL(WHAT, SLUICE_DETAIL_PARSE column)
#define SLUICE_DETAIL_CALL(WHAT, arguments) WHAT arguments
#define SLUICE_DETAIL_TYPE(...) __VA_ARGS__

// The preprocessor sees three entries in both `(float, weight, 1)` and `(Vector<float, 5>, state)`. No name starts
// with a number, so a second entry that does belongs to the type, which then reaches up to the last entry.
#define SLUICE_DETAIL_PARSE(first, second, ...)                                \
  BOOST_PP_CAT(SLUICE_DETAIL_PARSE_, SLUICE_DETAIL_STARTS_WITH_NUMBER(second)) \
  (first, second __VA_OPT__(, ) __VA_ARGS__)
#define SLUICE_DETAIL_PARSE_0(type, ...) ((type), __VA_ARGS__)
#define SLUICE_DETAIL_PARSE_1(...) SLUICE_DETAIL_SPLIT_LAST(BOOST_PP_VARIADIC_TO_SEQ(__VA_ARGS__))
#define SLUICE_DETAIL_SPLIT_LAST(entries) \
  ((BOOST_PP_SEQ_ENUM(BOOST_PP_SEQ_POP_BACK(entries))), BOOST_PP_SEQ_HEAD(BOOST_PP_SEQ_REVERSE(entries)))

// `BOOST_PP_BOOL` turns a leading number from 1 to 256 into 1, and a name into another name.
#define SLUICE_DETAIL_STARTS_WITH_NUMBER(entry) \
  SLUICE_DETAIL_SECOND(BOOST_PP_CAT(SLUICE_DETAIL_LEADING_, BOOST_PP_BOOL(entry)), 0, ~)
#define SLUICE_DETAIL_LEADING_1 ~, 1,
#define SLUICE_DETAIL_SECOND(...) SLUICE_DETAIL_SECOND_OF(__VA_ARGS__)
#define SLUICE_DETAIL_SECOND_OF(first, second, ...) second
