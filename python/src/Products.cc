#include "python/src/Products.h"

#include <algorithm>
#include <map>

#include "DataFormats/Array/interface/Array.h"
#include "HeterogeneousCore/Utilities/interface/Suggest.h"
#include "python/src/TileProduct.h"

namespace sluice::python {
  namespace {

    using detail::ProductType;

    /// `visit_type` without text.
    template <class F>
    void visit_number(ColumnType type, F f) {
      visit_type(type, [&]<class T>(std::type_identity<T> cell) {
        if constexpr (std::is_arithmetic_v<T>) f(cell);
      });
    }

    /// That of the elements of `T[]`, `Array<T>` or a plain `T`.
    std::optional<ColumnType> element_type(ProductType const& product) {
      std::optional<ColumnType> found;
      for (int type = 0; type < static_cast<int>(ColumnType::text); ++type) {
        visit_number(static_cast<ColumnType>(type), [&]<class T>(std::type_identity<T>) {
          if (*product.identity == typeid(T) || *product.identity == typeid(Array<T>)) found = column_type_of<T>;
        });
      }
      return found;
    }

    AnyArray const* find(Product const& product, std::string const& name) {
      auto const found = std::ranges::find(product, name, &Product::value_type::first);
      return found == product.end() ? nullptr : &found->second;
    }

    AnyArray repeated(double value, std::int64_t rows) {
      auto const one = AnyArray::empty({}, DType::of(ColumnType::float64), Device(Backend::cpu));
      *reinterpret_cast<double*>(one.data()) = value;
      return one.with(one.axes().broadcast_to({rows}));
    }

    void put_column(detail::ProductStore& store, Index event, int slot, Side side, AnyArray const& given,
                    DType const& type, Stream const& lane) {
      Device const host(Backend::cpu);
      if (side == Side::host && lane.device() != host) {
        void* const pinned = store.allocate(slot, event, given.layout.size() * type.bytes, type.bytes);
        auto const from = given.to(host);
        return from.copy_to({from.storage, from.stream, static_cast<std::byte*>(pinned),
                             Layout::contiguous(given.layout.shape), &type});
      }
      auto const ready = given.packed(type).to(lane.device());
      order_after(lane, ready.stream);
      store.adopt(slot, event, ready.data(), std::make_shared<AnyArray>(ready));
    }

    void put_table(detail::ProductStore& store, Index event, detail::OutputPort const& output, Product const& product,
                   Stream const& lane) {
      if (product.empty() || product.front().first.empty())
        throw Error("'{}' must be a table with columns", output.name);
      auto const& [first_name, first] = product.front();
      std::vector<std::string> names;
      std::map<std::string_view, AnyArray const*> by_name;
      for (auto const& [name, column] : product) {
        names.push_back(name);
        by_name.emplace(name, &column);
        if (column.layout.rank() != 1)
          throw Error("column '{}' has the shape {}, but needs one axis", name,
                      detail::describe_axes(column.layout.shape));
        if (column.layout.size() == first.layout.size()) continue;
        throw Error("column '{}' has {} rows, but '{}' has {}", name, column.layout.size(), first_name,
                    first.layout.size());
      }
      store.declare(output, event, checked_size(first.layout.size()));
      for (std::size_t i = 0; auto const& column : output.type.columns) {
        auto const compared = ComparedColumn::named(column.name);
        auto const found = by_name.find(compared ? compared->original : column.name);
        auto const* const given = found == by_name.end() ? nullptr : found->second;
        // A default stands in only for a column that the first event lacks too.
        if (!given && (!output.offered || find_column(*output.offered, column.name)))
          throw Error("there is no column '{}' of numbers{}", column.name, suggest(column.name, names));
        try {
          put_column(store, event, output.slots[i++], output.side,
                     !given     ? repeated(column.fallback.value_or(0), first.layout.size())
                     : compared ? given->compared_values(compared->precision)
                                : *given,
                     DType::of(column.type), lane);
        } catch (ValueError const& error) {
          throw Error("column '{}': {}", column.name, error.what());
        }
      }
    }

    void put_array(detail::ProductStore& store, Index event, detail::OutputPort const& output, Product const& product,
                   Stream const& lane) {
      auto const* const given = find(product, "");
      if (!given) throw Error("'{}' must be an array, not a table", output.name);
      if (given->layout.rank() > detail::usual_max_rank)
        throw Error("'{}' has more than {} axes, the limit for a product", output.name, detail::usual_max_rank);
      visit_number(element_type(output.type).value_or(ColumnType::text), [&]<class T>(std::type_identity<T>) {
        auto const& type = DType::of(column_type_of<T>);
        auto const ready = (given->type == &type ? *given : given->copy(type)).to(lane.device());
        order_after(lane, ready.stream);
        store.declare(output, event, 1);
        auto const held = std::make_shared<DeviceArray<T>>(reinterpret_cast<T*>(ready.base),
                                                           detail::with_max_rank<detail::usual_max_rank>(ready.layout));
        store.adopt(output.slots[0], event, store.hold(output.slots[0], event, held),
                    std::make_shared<AnyArray>(ready));
      });
    }
  }  // namespace

  bool python_can_read(ProductType const& type) {
    return type.form == ProductType::Form::table || is_tile(type) || element_type(type);
  }

  ProductType product_type_of(ProductPlan const& plan) {
    if (plan == ProductPlan{{"", "tile"}}) return detail::product_type<Tile>();
    ProductType type;
    for (auto const& [name, type_name] : plan) {
      auto const column = type_name == "unusable" ? ColumnType::text : DType::named(type_name).column;
      if (!column) throw ConfigError("a product cannot hold {}; convert '{}' to float32", type_name, name);
      if (name.empty()) {
        visit_number(*column, [&]<class T>(std::type_identity<T>) { type = detail::product_type<Array<T>>(); });
      } else {
        type.columns.push_back({name, *column});
      }
    }
    return type;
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
    constexpr std::size_t most_remembered = 4096;
    if (storages_.size() > most_remembered) storages_.clear();
    auto& known = storages_[owner.get()];
    auto storage = owner ? known.lock() : nullptr;
    if (storage) return storage;
    known = storage = side == Side::device ? std::make_shared<Storage>(device, owner)
                                           : std::make_shared<Storage>(Device(Backend::cpu), owner, device);
    storage->shares_wait = side == Side::host;
    return storage;
  }

  std::optional<Product> ProductReader::read(ScopedContext const& ctx, AnyInput const& input, Stream const* lane) {
    auto& store = store_of(ctx);
    Index const event = place_in_batch(ctx);
    if (!store.is_made(input.product, event)) return std::nullopt;
    Side const side = ctx.device().backend() == Backend::cpu ? Side::device : input.side;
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
      if (!is_in_lane && storage->device.backend() != Backend::cpu) {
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

  void put(detail::EventAccess& ctx, detail::OutputPort const& output, Product const& product, Stream const& lane) {
    InLane const scope(lane);
    auto const put_form = output.type.form == ProductType::Form::table ? put_table
                          : is_tile(output.type)                       ? put_tile
                                                                       : put_array;
    put_form(store_of(ctx), place_in_batch(ctx), output, product, lane);
  }
}  // namespace sluice::python
