#include "HeterogeneousCore/Framework/interface/SourceContext.h"

#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice {
  std::span<void* const> SourceContext::make(OpenOutput const& output, Index rows) {
    store_->declare(output, event_, rows);
    columns_.resize(output.slots.size());
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      auto const cell_bytes = size_of(output.schema()[i].type);
      columns_[i] = store_->allocate(output.slots[i], event_, rows * cell_bytes, cell_bytes);
    }
    return columns_;
  }

  void SourceContext::lend(detail::OutputPort const& output, Index rows, std::span<void const* const> columns) {
    if (columns.size() != output.slots.size()) {
      throw Error("product '{}' has {} columns, but {} were lent", output.name, output.slots.size(), columns.size());
    }
    store_->declare(output, event_, rows);
    for (std::size_t i = 0; i < columns.size(); ++i) {
      // Nothing tells how many links there are, or who owns an object.
      if (output.type.identity ? output.type.form != detail::ProductType::Form::array
                               : output.type.columns[i].shape == ColumnShape::links) {
        throw Error("product '{}' cannot be lent: it is no array or table, or it has links", output.name);
      }
      store_->address(output.slots[i], event_) = const_cast<void*>(columns[i]);
    }
  }
}  // namespace sluice
