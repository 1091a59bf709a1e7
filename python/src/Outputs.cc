#include "python/src/Outputs.h"

#include <algorithm>
#include <cstring>
#include <map>

#include "DataFormats/Array/interface/Array.h"
#include "HeterogeneousCore/Utilities/interface/Suggest.h"
#include "python/src/TileProduct.h"

namespace sluice::python {
  namespace {
    /// The arrays of a table by name, which all have one axis, and the same length.
    class GivenTable {
     public:
      explicit GivenTable(Product const& product) : product_(&product) {
        for (auto const& [name, column] : product) {
          if (column.layout.rank() != 1) {
            throw Error("{} has the shape {}, but needs one axis", name.empty() ? "the array" : "column '" + name + "'",
                        detail::describe_axes(column.layout.shape));
          }
          if (column.layout.size() != rows())
            throw Error("column '{}' has {} rows, but '{}' has {}", name, column.layout.size(), product.front().first,
                        rows());
          by_name_.emplace(name, &column);
        }
      }

      std::int64_t rows() const { return product_->front().second.layout.size(); }

      /// Null for a column that has its default, which stands in only if the first event lacks it too.
      AnyArray const* find(detail::OutputPort const& output, std::size_t column) const {
        auto const name = given_name(output, column);
        if (auto const found = by_name_.find(name); found != by_name_.end()) return found->second;
        if (output.offered && !find_column(*output.offered, name)) return nullptr;
        std::vector<std::string> names;
        for (auto const& entry : *product_) names.push_back(entry.first);
        throw Error("there is no column '{}' of numbers{}", name, suggest(name, names));
      }

     private:
      Product const* product_;
      std::map<std::string_view, AnyArray const*> by_name_;
    };

    void require_table(detail::OutputPort const& output, Product const& product) {
      if (product.empty() || product.front().first.empty())
        throw Error("'{}' must be a table with columns", output.name);
    }

    AnyArray const& only_array(detail::OutputPort const& output, Product const& product) {
      if (product.empty() || !product.front().first.empty())
        throw Error("'{}' must be an array, not a table", output.name);
      return product.front().second;
    }

    void put_default(detail::ProductStore& store, Index event, int slot, Side side, Column const& column, Index rows) {
      void* const cells = store.allocate(slot, event, rows * size_of(column.type), size_of(column.type));
      if (side == Side::host) return fill_with_default(cells, rows, column);
      std::uint64_t value = 0;
      fill_with_default(&value, 1, column);
      store.recorder().fill(cells, rows, &value, size_of(column.type));
    }

    void put_column(detail::ProductStore& store, Index event, int slot, Side side, AnyArray const& cells,
                    Stream const& lane) {
      auto const host = Device::host();
      if (side == Side::host && lane.device() != host) {
        std::size_t const bytes = cells.layout.size() * cells.type->bytes;
        std::copy_n(cells.to(host).data(), bytes,
                    static_cast<std::byte*>(store.allocate(slot, event, bytes, cells.type->bytes)));
        return;
      }
      auto const ready = std::make_shared<AnyArray>(cells.to(lane.device()));
      order_after(lane, ready->stream);
      store.adopt(slot, event, ready->data(), ready);
    }

    void put_table(detail::ProductStore& store, Index event, detail::OutputPort const& output, Product const& product,
                   Stream const& lane) {
      require_table(output, product);
      GivenTable const table(product);
      auto const rows = checked_size(table.rows());
      store.declare(output, event, rows);
      for (std::size_t place = 0; place < output.type.columns.size(); ++place) {
        auto const& column = output.type.columns[place];
        if (output.offered && !output.is_read[place]) continue;
        if (auto const* const given = table.find(output, place)) {
          put_column(store, event, output.slots[place], output.side, as_column(*given, output, place), lane);
        } else {
          put_default(store, event, output.slots[place], output.side, column, rows);
        }
      }
    }

    void put_array(detail::ProductStore& store, Index event, detail::OutputPort const& output, Product const& product,
                   Stream const& lane) {
      auto const* const given = &only_array(output, product);
      if (given->layout.rank() > detail::usual_max_rank)
        throw Error("'{}' has more than {} axes, the limit for a product", output.name, detail::usual_max_rank);
      visit_number(element_type(output.type).value_or(ColumnType::text), [&]<class T>(std::type_identity<T>) {
        auto const& type = DType::of(column_type_of<T>);
        auto const convert = [&] { return output.unrounded.empty() ? given->copy(type) : given->unrounded(type); };
        auto const ready = (given->type == &type ? *given : convert()).to(lane.device());
        order_after(lane, ready.stream);
        store.declare(output, event, 1);
        auto const held = std::make_shared<DeviceArray<T>>(reinterpret_cast<T*>(ready.base),
                                                           detail::with_max_rank<detail::usual_max_rank>(ready.layout));
        store.adopt(output.slots[0], event, store.hold(output.slots[0], event, held),
                    std::make_shared<AnyArray>(ready));
      });
    }
  }  // namespace

  std::string given_name(detail::OutputPort const& output, std::size_t column) {
    auto const& own = output.type.columns[column].name;
    auto const compared = ComparedColumn::named(own);
    auto const& name = compared ? compared->original : own;
    auto const spelled = output.spellings.find(name);
    return spelled == output.spellings.end() ? name : spelled->second;
  }

  AnyArray as_column(AnyArray const& given, detail::OutputPort const& output, std::size_t place) {
    auto const& column = output.type.columns[place];
    auto const compared = ComparedColumn::named(column.name);
    try {
      if (given.type->column != column.type && std::ranges::count(output.unrounded, column.name) > 0)
        return given.unrounded(DType::of(column.type));
      return compared ? given.compared_values(compared->precision) : given.packed(DType::of(column.type));
    } catch (ValueError const& error) {
      throw ValueError("column '{}': {}", column.name, error.what());
    }
  }

  void fill_with_default(void* cells, Index rows, Column const& column) {
    visit_number(column.type, [&]<class T>(std::type_identity<T>) {
      auto const value = static_cast<T>(column.fallback.value_or(0));
      for (Index row = 0; row < rows; ++row)
        std::memcpy(static_cast<std::byte*>(cells) + row * sizeof(T), &value, sizeof(T));
    });
  }

  void put(detail::EventAccess& ctx, detail::OutputPort const& output, Product const& product, Stream const& lane) {
    InLane const scope(lane);
    auto const put_form = output.type.form == detail::ProductType::Form::table ? put_table
                          : is_tile(output.type)                               ? put_tile
                                                                               : put_array;
    put_form(store_of(ctx), place_in_batch(ctx), output, product, lane);
  }

  void put(BatchContext& batch, detail::OutputPort const& output, std::span<Index const> offsets,
           Product const& product, Stream const& lane) {
    bool const is_table = output.type.form == detail::ProductType::Form::table;
    is_table ? require_table(output, product) : static_cast<void>(only_array(output, product));
    GivenTable const table(product);
    if (table.rows() != offsets.back()) {
      throw Error(
          "it returned {} rows for a batch of {}; for other rows than those of its first input, "
          "return a table with offsets",
          table.rows(), offsets.back());
    }
    std::vector<AnyArray> columns;
    for (std::size_t place = 0; place < output.slots.size(); ++place) {
      auto const cells =
          is_table ? as_column(*table.find(output, place), output, place)
                   : product.front().second.packed(DType::of(element_type(output.type).value_or(ColumnType::text)));
      order_after(lane,
                  columns.emplace_back(cells.to(output.side == Side::host ? Device::host() : lane.device())).stream);
    }
    // An event that lacks an input gets no rows, whatever the function has made for it.
    std::vector<Index> kept{0};
    std::vector<std::pair<Index, Index>> stretches;
    for (Index event = 0; event < batch.size(); ++event) {
      Index const rows = batch.has(event) ? offsets[event + 1] - offsets[event] : 0;
      kept.push_back(kept.back() + rows);
      if (rows == 0) continue;
      if (stretches.empty() || stretches.back().second != offsets[event]) stretches.emplace_back(offsets[event], 0);
      stretches.back().second = offsets[event + 1];
    }
    for (auto from = columns.begin(); void* const column : batch.make(output, kept)) {
      std::size_t const cell_bytes = from->type->bytes;
      for (auto* to = static_cast<std::byte*>(column); auto const& [first, end] : stretches) {
        batch.copy_in(output, to, from->data() + first * cell_bytes, (end - first) * cell_bytes, from->storage);
        to += (end - first) * cell_bytes;
      }
      ++from;
    }
  }
}  // namespace sluice::python
