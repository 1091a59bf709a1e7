#include "HeterogeneousCore/Framework/interface/SourceContext.h"

#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice {
  std::span<void* const> SourceContext::make(OpenOutput const& output, Index rows) {
    store_->declare(output, event_, rows);
    columns_.resize(output.slots.size());
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      columns_[i] = store_->allocate(output.slots[i], event_, rows, size_of(output.columns[i].type));
    }
    return columns_;
  }

  void SourceContext::lend(detail::OutputPort const& output, Index rows, std::span<void const* const> columns) {
    if (columns.size() != output.slots.size()) {
      throw Error("product '{}' has {} columns, but {} were lent", output.name, output.slots.size(), columns.size());
    }
    store_->declare(output, event_, rows);
    for (std::size_t i = 0; i < columns.size(); ++i) {
      store_->address(output.slots[i], event_) = const_cast<void*>(columns[i]);
    }
  }
}  // namespace sluice
