#include "HeterogeneousCore/Framework/interface/Events.h"

#include <algorithm>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "HeterogeneousCore/Utilities/interface/Suggest.h"

namespace sluice::detail {
  std::size_t HostProduct::bytes_of(std::size_t column) const {
    if (type->identity) return type->cell_bytes * rows;
    return size_of(type->columns[column].type) * cell_count(type->columns[column].shape, rows, links);
  }

  namespace {
    std::size_t offset_of(HostProduct const& product, std::size_t column) {
      constexpr std::size_t alignment = alignof(std::max_align_t);
      std::size_t offset = 0;
      for (std::size_t i = 0; i < column; ++i) offset += (product.bytes_of(i) + alignment - 1) / alignment * alignment;
      return offset;
    }
  }  // namespace

  void HostProduct::allocate() {
    std::align_val_t const alignment{std::max(type->alignment, alignof(std::max_align_t))};
    memory.reset(::operator new(offset_of(*this, type->identity ? 1 : type->columns.size()), alignment),
                 [alignment](void* data) { ::operator delete(data, alignment); });
  }

  std::byte* HostProduct::cells(std::size_t column) const {
    return static_cast<std::byte*>(memory.get()) + offset_of(*this, column);
  }

  std::size_t HostProduct::place_of(Column const& wanted) const {
    auto const place = find_column(type->columns, wanted.name);
    if (!place || type->columns[*place].type != wanted.type || type->columns[*place].shape != wanted.shape) {
      throw Error("product '{}' has no column '{}' as {}", name, wanted.name, describe_type(wanted));
    }
    return *place;
  }
}  // namespace sluice::detail

namespace sluice {
  using detail::HostProduct;

  EventId& Events::add() {
    return events_.emplace_back(Event{{.number = size(), .place = size()}, products_.size()}).id;
  }

  void Events::clear() {
    events_.clear();
    products_.clear();
  }

  HostProduct& Events::append(HostProduct product) {
    if (events_.empty()) throw Error("product '{}' needs an event; call `add` first", product.name);
    if (has(product.name, size() - 1)) throw Error("the event already has a product '{}'", product.name);
    return products_.emplace_back(std::move(product));
  }

  HostProduct& Events::allocate(std::string_view name, detail::SharedType type, Index rows, Index links) {
    if (rows < 0 || links < 0) throw Error("product '{}' cannot have the size {}", name, std::min(rows, links));
    HostProduct product{std::string(name), std::move(type), rows, links};
    product.allocate();
    return append(std::move(product));
  }

  std::span<HostProduct const> Events::products_of(std::size_t event) const {
    if (event >= size()) throw Error("there is no event at place {}, since there are {}", event, size());
    auto const end = event + 1 < size() ? events_[event + 1].first_product : products_.size();
    return std::span(products_).first(end).subspan(events_[event].first_product);
  }

  HostProduct const* Events::find(std::string_view name, std::size_t event) const {
    auto const products = products_of(event);
    auto const found = std::ranges::find(products, name, &HostProduct::name);
    return found == products.end() ? nullptr : &*found;
  }

  HostProduct const& Events::product(std::string_view name, std::size_t event, detail::ProductType const& type) const {
    auto const* const found = find(name, event);
    if (!found) {
      std::vector<std::string> known;
      for (auto const& other : products_of(event)) known.push_back(other.name);
      throw Error("the event has no product '{}' on the host{}", name, suggest(name, known));
    }
    if (!is_same_type(type, *found->type)) {
      throw Error("product '{}' is {}, not {}", name, name_of(*found->type), name_of(type));
    }
    return *found;
  }
}  // namespace sluice
