#include "HeterogeneousCore/Framework/interface/ScopedContext.h"

#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice {
  void detail::throw_nested_await() {
    throw Error("co_await belongs in `produce` or `consume` itself, not in a function that they call");
  }

  Table ScopedContext::get(JoinedInput const& input) const {
    auto const& names = std::get<std::vector<std::string>>(input.reads.value);
    Index const rows = store_->rows(input.product, event_);
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (Index const other = store_->rows(input.joined_products[i], event_); other != rows) {
        throw Error("'{}' has {} rows and '{}' has {}, so they cannot be joined", names[0], rows, names[i], other);
      }
    }
    joined_columns_.clear();
    for (int const slot : input.slots) joined_columns_.push_back(store_->address(slot, event_));
    return {input.columns, rows, joined_columns_};
  }

  // On `cpu` too this is a copy, since later launches of the module may overwrite the original.
  void const* ScopedContext::download(void const* from, std::size_t bytes, std::size_t alignment) {
    void* const to = recorder().staging(bytes, alignment);
    recorder().copy(to, from, bytes);
    return to;
  }

  Extent ScopedContext::download(Extent size) {
    if (!size.device_pointer()) return size;
    recorder().check_size(size);
    return {size.capacity(), static_cast<Index const*>(download(size.device_pointer(), sizeof(Index), alignof(Index)))};
  }
}  // namespace sluice
