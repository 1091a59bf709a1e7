#include "HeterogeneousCore/Framework/src/sources/MemoryIo.h"

#include <algorithm>
#include <cstring>

namespace sluice::detail {
  namespace {
    struct MemoryClaim final : Claim {
      MemoryClaim(Index events, std::size_t first_event, MemorySource const& owner)
          : Claim(events), first(first_event), source(owner) {}

      void fill(Index event, SourceContext& ctx) const override { source.fill(first + event, ctx); }

      std::size_t first;
      MemorySource const& source;
    };

    std::size_t column_count(ProductType const& type) { return type.identity ? 1 : type.columns.size(); }

    template <class T>
    void put_value(std::string& bytes, T const& value) {
      bytes.append(reinterpret_cast<char const*>(&value), sizeof value);
    }

    void take_bytes(std::string_view& bytes, void* to, std::size_t count) {
      std::memcpy(to, bytes.data(), count);
      bytes.remove_prefix(count);
    }

    template <class T>
    T take_value(std::string_view& bytes) {
      T value;
      take_bytes(bytes, &value, sizeof value);
      return value;
    }
  }  // namespace

  MemorySource::MemorySource(std::vector<MemoryPort> const& products) {
    for (auto const& [name, type] : products) ports_.emplace_back(this, name, Side::host, *type);
    may_have_run_hooks = false;
    is_reusable = true;
  }

  std::unique_ptr<Claim> MemorySource::claim(ClaimLimits limits) {
    auto const first = claimed_;
    auto const end = std::min(events_->size(), first + limits.events);
    for (std::size_t bytes = 0; claimed_ < end; ++claimed_) {
      for (auto const& product : events_->products_of(claimed_)) {
        for (std::size_t i = 0; i < column_count(*product.type); ++i) bytes += product.bytes_of(i);
      }
      if (bytes > limits.bytes && claimed_ > first) break;
    }
    if (claimed_ == first) return nullptr;
    return std::make_unique<MemoryClaim>(static_cast<Index>(claimed_ - first), first, *this);
  }

  std::optional<double> MemorySource::progress() const {
    return static_cast<double>(claimed_) / static_cast<double>(events_->size());
  }

  void MemorySource::fill(std::size_t event, SourceContext& ctx) const {
    auto const& id = events_->id(event);
    ctx.set_number(id.number);
    if (id.has_run || id.run != 0) ctx.set_run(id.run);
    auto& store = store_of(ctx);
    Index const place = place_in_batch(ctx);
    for (auto const& port : ports_) {
      auto const& from = events_->product(port.name, event, port.type);
      store.declare(port, place, from.rows, from.links);
      if (port.type.form == ProductType::Form::object) {
        store.hold(port.slots[0], place, from.memory);
        continue;
      }
      for (std::size_t i = 0; i < port.slots.size(); ++i) {
        auto const column = port.type.identity ? 0 : from.place_of(port.type.columns[i]);
        auto const alignment = port.type.identity ? port.type.alignment : size_of(port.type.columns[i].type);
        auto const bytes = from.bytes_of(column);
        std::copy_n(from.cells(column), bytes,
                    static_cast<std::byte*>(store.allocate(port.slots[i], place, bytes, alignment)));
      }
    }
  }

  MemoryWriter::MemoryWriter(std::vector<MemoryPort> products) : products_(std::move(products)) {
    for (auto const& [name, type] : products_)
      ports_.emplace_back(this, key_of(ports_.size()), name, Side::host, *type, true);
    may_have_run_hooks = false;
    is_reusable = takes_any_gate = true;
  }

  Events MemoryWriter::take() {
    objects_.clear();
    return std::exchange(events_, {});
  }

  // An event is its id, and for each product its rows (-1 if it is absent), its links and its columns.
  void MemoryWriter::format(ScopedContext const& ctx, std::string& bytes) const {
    auto& store = store_of(ctx);
    Index const place = place_in_batch(ctx);
    put_value(bytes, ctx.event());
    for (auto const& port : ports_) {
      Index const rows = store.is_made(port.product, place) ? store.rows(port.product, place) : -1;
      put_value(bytes, rows);
      if (rows < 0) continue;
      Index const links = store.links(port.product, place).largest();
      put_value(bytes, links);
      for (std::size_t i = 0; i < port.slots.size(); ++i) {
        auto const* const cells = static_cast<char const*>(store.address(port.slots[i], place));
        if (port.type.form == ProductType::Form::object) {
          auto const held = std::ranges::find(store.objects(), cells, &std::shared_ptr<void>::get);
          if (held == store.objects().end())
            throw Error("'{}' is a condition, which stays in the job", port.reads.description);
          std::scoped_lock const lock(mutex_);
          put_value(bytes, objects_.size());
          objects_.push_back(*held);
        } else if (port.type.identity) {
          bytes.append(cells, rows * port.type.cell_bytes);
        } else {
          auto const& column = port.type.columns[i];
          auto const cell_bytes = size_of(column.type);
          bytes.append(cells, cell_count(column.shape, rows, 0) * cell_bytes);
          if (column.shape != ColumnShape::links) continue;
          // The targets lie behind offsets for the whole capacity.
          bytes.append(cells + (store.extent(port.product, place).capacity() + 1) * cell_bytes, links * cell_bytes);
        }
      }
    }
  }

  void MemoryWriter::commit(std::string_view bytes) {
    while (!bytes.empty()) {
      events_.add() = take_value<EventId>(bytes);
      for (auto const& [name, type] : products_) {
        auto const rows = take_value<Index>(bytes);
        if (rows < 0) continue;
        auto& product = events_.products_.emplace_back(HostProduct{name, type, rows, take_value<Index>(bytes)});
        if (type->form == ProductType::Form::object) {
          std::scoped_lock const lock(mutex_);
          product.memory = std::move(objects_[take_value<std::size_t>(bytes)]);
          continue;
        }
        product.allocate();
        for (std::size_t i = 0; i < column_count(*type); ++i) take_bytes(bytes, product.cells(i), product.bytes_of(i));
      }
    }
  }
}  // namespace sluice::detail
