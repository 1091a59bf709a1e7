#include "python/src/Products.h"

#include <algorithm>
#include <map>

#include "DataFormats/Array/interface/Array.h"
#include "python/src/TileProduct.h"

namespace sluice::python {
  using detail::ProductType;

  std::optional<ColumnType> element_type(ProductType const& product) {
    std::optional<ColumnType> found;
    for (int type = 0; product.identity && type < static_cast<int>(ColumnType::text); ++type) {
      visit_number(static_cast<ColumnType>(type), [&]<class T>(std::type_identity<T>) {
        if (*product.identity == typeid(T) || *product.identity == typeid(Array<T>)) found = column_type_of<T>;
      });
    }
    return found;
  }

  bool python_can_read(ProductType const& type) {
    return type.form == ProductType::Form::table || is_tile(type) || element_type(type);
  }

  bool has_flat_columns(ProductType const& type) {
    return type.form == ProductType::Form::array ||
           (type.form == ProductType::Form::table &&
            std::ranges::count(type.columns, ColumnShape::links, &Column::shape) == 0);
  }

  std::vector<std::tuple<std::string, std::string_view, std::string_view>> describe_columns(ProductType const& type) {
    if (is_tile(type)) throw ConfigError("tiles have no columns; take them event by event, with `run`");
    if (auto const element = element_type(type))
      return {{"", name_of(*element), type.form == ProductType::Form::value ? "scalar" : "rows"}};
    std::vector<std::tuple<std::string, std::string_view, std::string_view>> columns;
    columns.reserve(type.columns.size());
    for (auto const& [name, cell, fallback, shape] : type.columns) {
      columns.emplace_back(name, name_of(cell),
                           shape == ColumnShape::rows     ? "rows"
                           : shape == ColumnShape::scalar ? "scalar"
                                                          : "links");
    }
    return columns;
  }

  ProductType product_type_of(ProductPlan const& plan, bool is_flat) {
    if (plan == ProductPlan{{"", "tile"}}) return detail::product_type<Tile>();
    ProductType type;
    for (auto const& [name, type_name] : plan) {
      auto const column = type_name == "unusable" ? ColumnType::text : DType::named(type_name).column;
      if (!column) throw ConfigError("a product cannot hold {}; convert '{}' to float32", type_name, name);
      if (name.empty()) {
        visit_number(*column, [&]<class T>(std::type_identity<T>) {
          type = is_flat ? detail::product_type<T[]>() : detail::product_type<Array<T>>();
        });
      } else {
        type.columns.push_back({name, *column});
      }
    }
    return type;
  }

  detail::OutputPort& add_offer(std::deque<detail::OutputPort>& outputs, detail::PortOwner* source,
                                std::string const& name, ProductPlan const& plan, Side side) {
    auto const type = product_type_of(plan);
    bool const is_table = type.form == ProductType::Form::table;
    auto& output = outputs.emplace_back(source, name, side_for(type, side), is_table ? ProductType() : type, is_table);
    if (is_table && !plan.empty()) output.offered = type.columns;
    return output;
  }

  Product ProductColumns::of_event(Index event) const {
    auto product = columns;
    for (std::size_t column = 0; auto& [name, cells] : product) {
      if (is_scalar[column++]) {
        cells = cells.with(cells.axes().select(0, event));
      } else {
        narrow(cells, event);
      }
    }
    return product;
  }

  AnyInput::AnyInput(detail::PortOwner* module, std::string const& key, std::optional<Side> wanted, bool is_optional)
      : InputPort(module, key, "A product", wanted.value_or(Side::device), {}, is_optional) {
    takes = wanted ? Takes::any_type : Takes::any_type_where_made;
  }

  void AnyInput::require_readable() const {
    if (python_can_read(type)) return;
    throw ConfigError("'{}' is {}, and Python reads only tables, tiles and arrays of numbers",
                      std::get<std::string>(reads.value), detail::name_of(type));
  }

  std::shared_ptr<Storage> ProductReader::storage_of(std::shared_ptr<void> const& owner, Device device, Side side) {
    auto& known = storages_[owner.get()];
    auto storage = owner ? known.lock() : nullptr;
    if (storage) return storage;
    known = storage = side == Side::device ? std::make_shared<Storage>(device, owner)
                                           : std::make_shared<Storage>(Device::host(), owner, device);
    storage->shares_wait = side == Side::host;
    return storage;
  }

  std::optional<Product> ProductReader::read(ScopedContext const& ctx, AnyInput const& input, Stream const* lane) {
    auto& store = store_of(ctx);
    Index const event = place_in_batch(ctx);
    if (!store.is_made(input.product, event)) return std::nullopt;
    Side const side = ctx.device().capabilities().is_host ? Side::device : input.side;
    Product product;
    auto const add = [&](std::string const& name, int slot, void* base, Layout const& layout, ColumnType type) {
      auto* const bytes = static_cast<std::byte*>(base);
      auto const* const first = bytes + layout.offset * size_of(type);
      auto const owner = store.owner_of(slot, event, first);
      // What is no slab of the job's own was adopted by `put`.
      auto const* const adopted =
          owner == store.arena(slot).lend(first) ? nullptr : static_cast<AnyArray const*>(owner.get());
      auto const storage = adopted ? adopted->storage : storage_of(owner, ctx.device(), side);
      bool const is_in_lane = lane && lane->device() == storage->device;
      AnyArray const array{storage,
                           is_in_lane ? *lane : default_stream(storage->device),
                           bytes,
                           layout,
                           &DType::of(type),
                           adopted && adopted->is_read_only};
      if (owner || layout.size() == 0) return void(product.emplace_back(name, array));
      // Conditions, and what a source has lent, go when they please.
      if (!is_in_lane && !storage->device.capabilities().is_host) {
        throw Error("'{}' lies outside the memory of its event, so Python cannot keep it",
                    std::get<std::string>(input.reads.value));
      }
      product.emplace_back(name, array.copy(*array.type));
    };

    Index const rows = store.rows(input.product, event);
    for (std::size_t i = 0; auto const& column : input.type.columns) {
      int const slot = input.slots[i++];
      void* const cells = store.address(slot, event);
      if (column.shape == ColumnShape::links) {
        auto* const targets = static_cast<Index*>(cells) + store.extent(input.product, event).capacity() + 1;
        add(column.name, slot, cells, Layout::contiguous({rows + 1}), column.type);
        add(column.name, slot, targets, Layout::contiguous({store.links(input.product, event).largest()}), column.type);
      } else {
        add(column.name, slot, cells, Layout::contiguous(column.shape == ColumnShape::rows ? Shape{rows} : Shape{}),
            column.type);
      }
    }
    if (input.type.form == ProductType::Form::table) return product;
    void* const held = store.address(input.slots[0], event);
    if (is_tile(input.type)) {
      auto const& tile = *static_cast<DeviceTile const*>(held);
      add("", input.slots[0], tile.words, detail::with_max_rank<max_rank>(tile.layout()), tile.type);
      product.emplace_back("", to_array(tile.place));
    }
    visit_number(element_type(input.type).value_or(ColumnType::text), [&]<class T>(std::type_identity<T>) {
      if (input.type.form == ProductType::Form::object) {
        auto const& array = *static_cast<DeviceArray<T> const*>(held);
        return add("", input.slots[0], array.base(), detail::with_max_rank<max_rank>(array.layout()),
                   column_type_of<T>);
      }
      add("", input.slots[0], held,
          Layout::contiguous(input.type.form == ProductType::Form::array ? Shape{rows} : Shape{}), column_type_of<T>);
    });
    return product;
  }

  AnyArray ProductReader::read(BatchContext& batch, AnyInput const& input, std::size_t column, Stream const* lane) {
    bool const is_table = input.type.form == ProductType::Form::table;
    bool const is_scalar = is_table && input.type.columns[column].shape == ColumnShape::scalar;
    auto const [cells, owner] = batch.share(input, column);
    auto const storage =
        storage_of(owner, batch.device(), batch.device().capabilities().is_host ? Side::device : input.side);
    return {
        storage, lane && lane->device() == storage->device ? *lane : default_stream(storage->device),
        static_cast<std::byte*>(cells), Layout::contiguous({is_scalar ? batch.size() : batch.offsets(input).back()}),
        &DType::of(is_table ? input.type.columns[column].type : element_type(input.type).value_or(ColumnType::text))};
  }

  ProductColumns ProductReader::read(BatchContext& batch, AnyInput const& input, Stream const* lane) {
    auto const offsets = batch.offsets(input);
    ProductColumns product{{offsets.begin(), offsets.end()}};
    for (Index event = 0; event < batch.size(); ++event) {
      if (offsets[event] < offsets[event + 1] || batch.has(input, event)) continue;
      product.present.resize(batch.size(), 1);
      product.present[event] = 0;
    }
    for (auto const& [name, type, shape] : describe_columns(input.type)) {
      product.columns.emplace_back(name, read(batch, input, product.is_scalar.size(), lane));
      product.is_scalar.push_back(shape == "scalar");
    }
    return product;
  }
}  // namespace sluice::python
