#include <boost/container/small_vector.hpp>

#include "HeterogeneousCore/Launch/interface/Select.h"
#include "HeterogeneousCore/Table/interface/GatherRows.h"
#include "plugins/Jit/src/CompiledModule.h"

namespace sluice {
  namespace {
    class Select : public CompiledModule {
     public:
      Select() : CompiledModule(false) {}

      void prepare() override { note_names(condition()); }

      void settle(ColumnFinder const& finder) override {
        ExpressionCompiler compiler(finder);
        declare_parameters(compiler, finder);
        compiler.add_condition(condition());
        use(compiler.finish());
      }

      void produce(ScopedContext& ctx) const override {
        auto const rows = store_of(ctx).extent(input.product, place_in_batch(ctx));
        auto const holds = ctx.scratch<bool>(rows);
        launch(ctx, std::array{JitArgument(holds)});
        gather(ctx, select_indices(ctx, holds, ctx.scratch<Index>(rows.capacity()), ctx.scalar<Index>()));
      }

     private:
      Expression condition() const { return {*where_, fmt::format("{}: where", origin_of("where"))}; }

      /// The input's last columns are those of the output.
      void gather(ScopedContext& ctx, DeviceSpan<Index const> const& kept) const {
        auto& store = store_of(ctx);
        auto const event = place_in_batch(ctx);
        auto const links = store.links(output.product, event) = store.links(input.product, event);
        store.declare(output, event, kept.size());
        auto const& columns = output.type.columns;
        auto const first_slot = input.slots.end() - std::ssize(columns);
        boost::container::small_vector<detail::RawColumn, 16> from;
        boost::container::small_vector<detail::RawColumn, 16> to;
        for (auto const& column : columns) {
          auto const bytes = static_cast<std::uint32_t>(size_of(column.type));
          auto const cells = detail::cell_count(column.shape, kept.capacity(), links);
          from.push_back({column.shape, store.address(first_slot[std::ssize(from)], event), bytes, links});
          to.push_back(
              {column.shape, store.allocate(output.slots[to.size()], event, cells * bytes, bytes), bytes, links});
        }
        detail::gather_raw_rows(ctx, kept, {{from.data(), from.size()}, kept.capacity()},
                                {{to.data(), to.size()}, kept.capacity()});
      }

      Parameter<std::string> where_{this, "where", "An expression, like \"weight > 0.5 && layer < 10\""};
    };
  }  // namespace

  SLUICE_MODULE(Select, "Keeps the rows of a table where an expression holds");
}  // namespace sluice
