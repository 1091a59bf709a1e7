#include "HeterogeneousCore/Framework/interface/SourceContext.h"

#include "HeterogeneousCore/Framework/src/products/Carry.h"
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
    detail::require_lendable(output, columns.size());
    store_->declare(output, event_, rows);
    for (std::size_t i = 0; i < columns.size(); ++i)
      store_->set_address(output.slots[i], event_, const_cast<void*>(columns[i]));
  }
}  // namespace sluice
