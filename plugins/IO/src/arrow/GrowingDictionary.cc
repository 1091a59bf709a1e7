#include "plugins/IO/src/arrow/GrowingDictionary.h"

#include <algorithm>

#include "plugins/IO/src/arrow/MemoryPool.h"

namespace sluice::io {
  void refuse_indices(arrow::DataType const& type) {
    throw Error("its row groups have more categories together than {} can count; write Parquet", type.ToString());
  }

  std::shared_ptr<arrow::ArrayData> GrowingDictionary::recode(std::shared_ptr<arrow::ArrayData> const& data) {
    arrow::DictionaryArray const coded(data);
    if (!first_) first_ = coded.dictionary();
    if (are_same(*first_, *coded.dictionary())) return data;
    auto const places = places_of(*coded.dictionary());
    auto const& type = *coded.dict_type();
    auto const bits = type.index_type()->bit_width() - (arrow::is_signed_integer(type.index_type()->id()) ? 1 : 0);
    if (!places.empty() && std::cmp_greater(std::bit_width(static_cast<std::uint32_t>(std::ranges::max(places))), bits))
      refuse_indices(*data->type);
    if (type.ordered()) require_rising(places);
    return checked(coded.Transpose(data->type, coded.dictionary(), places.data(), memory_pool()))->data();
  }

  std::vector<std::int32_t> GrowingDictionary::places_of(arrow::Array const& dictionary) {
    std::shared_ptr<arrow::Buffer> distinct;
    if (!unifier_) {
      unifier_ = checked(arrow::DictionaryUnifier::Make(first_->type()));
      check(unifier_->Unify(*first_, &distinct));
      for (std::int32_t place = 0; auto const number : distinct->span_as<std::int32_t>()) {
        if (number == std::ssize(distinct_in_first_)) distinct_in_first_.push_back(place);
        ++place;
      }
    }
    check(unifier_->Unify(dictionary, &distinct));
    auto const known = static_cast<std::int32_t>(distinct_in_first_.size());
    std::vector<std::int32_t> places;
    for (auto const number : distinct->span_as<std::int32_t>())
      places.push_back(number < known ? distinct_in_first_[number]
                                      : static_cast<std::int32_t>(first_->length() + number - known));
    return places;
  }

  StoredArray GrowingDictionary::finish() {
    if (!unifier_) return first_;
    StoredArray distinct;
    check(unifier_->GetResultWithIndexType(arrow::int32(), &distinct));
    return concatenate({first_, distinct->Slice(std::ssize(distinct_in_first_))});
  }
}  // namespace sluice::io
