#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "HeterogeneousCore/Framework/interface/ScopedContext.h"
#include "HeterogeneousCore/Framework/interface/SourceContext.h"

namespace sluice {
  class Claim;

  namespace detail {
    struct LaneContext;
  }

  /// The access of a source, a module or a writer to all events of a batch at once.
  ///
  /// A product is its columns over all events, and the `offsets` at which each event's rows start, as in Arrow's lists.
  /// A `Scalar` column has a cell for each event. Commands serve the whole batch. What is thrown fails the job, and
  /// so does a kernel's check; blame a single event with `fail`.
  class SLUICE_API BatchContext final : public Launcher {
   public:
    using Formatter = std::function<void(ScopedContext const&, std::string& bytes)>;

    /// For the framework: the events of the lane's batch from `first` up to `end`.
    BatchContext(detail::LaneContext& lane, Index first, Index end);

    Index size() const { return end_ - first_; }
    /// False for an event that has failed, or that a filter has rejected. It has no rows in any input.
    bool has(Index event) const;
    EventId event(Index event) const;

    /// A table or an array: a handle for launches, or for a host input a view. It lasts until the batch ends.
    template <class T, Side Where>
    auto get(detail::DeclaredInput<T, Where> const& input) {
      auto const& flat = columns_of(input);
      return dress<T, Where, true>(flat.offsets.back(), flat.columns);
    }

    /// The same for a table whose columns are known only at run time.
    Table get(JoinedInput const& input);

    /// One of its columns, by its place in the schema, with the rows of its own product. A `Scalar` has one row for
    /// each event, even for one that is gone.
    Table get(JoinedInput const& input, std::size_t column);

    /// One for each event, and one more. They start at 0.
    std::span<Index const> offsets(detail::InputPort const& input) { return columns_of(input).offsets; }

    /// The same for the product that one column of a `JoinedInput` comes from.
    std::span<Index const> offsets(JoinedInput const& input, std::size_t column) {
      return rows_of(input.column_products.at(column));
    }

    /// Makes uninitialised rows for all events. `offsets` are read during the call, and may start anywhere.
    template <class T, Side Where>
    auto make(detail::DeclaredOutput<T, Where> const& output, std::span<Index const> offsets) {
      auto const columns = make_columns(output, offsets);
      return dress<T, Where, false>(offsets.back() - offsets.front(), columns);
    }

    /// The same, giving the memory of each column of the output's schema. The list lasts until the next call.
    template <class Port>
      requires std::is_same_v<Port, OpenOutput> || std::is_same_v<Port, detail::OutputPort>
    std::span<void* const> make(Port const& output, std::span<Index const> offsets) {
      return make_columns(output, offsets);
    }

    /// The same with one row for each event, which spares the offsets.
    std::span<void* const> make_single_rows(OpenOutput const& output);

    /// Makes a source's output without a copy: `offsets` are places in `columns`. Those must be pinned memory that
    /// stays unchanged as long as the claim lives.
    void lend(detail::OutputPort const& output, std::span<Index const> offsets, std::span<void const* const> columns);
    void lend_single_rows(OpenOutput const& output, std::span<void const* const> columns);

    /// As in `ScopedContext`. It is the same for all events of one run.
    template <class Tally, Side Where>
    auto get(detail::DeclaredAccumulator<Tally, Where> const& accumulator, Index event) {
      return context(event).get(accumulator);
    }

    /// The modules that need this one are skipped for the event.
    void reject(Index event);
    /// Does what a throw does in a module that handles one event.
    void fail(Index event, std::string_view cause);

    // For a source:

    /// The events count on from this number. Otherwise each has its place in the job.
    void set_first_number(std::uint64_t number);
    /// Sets all that tells one event apart, except its place.
    void identify(Index event, EventId const& id);

    /// The same for all events, range after range, at no cost for any single one.
    void identify(std::span<EventRange const> ranges);
    /// Has `fill` make the outputs event by event. What it throws fails that event.
    void fill_each(std::function<void(Index event, SourceContext&)> const& fill);

    // For a writer:

    /// The claim that the events come from, and the place of this batch's first event in it. A writer may take from
    /// there what its source has kept for it.
    std::pair<Claim const*, Index> origin() const;

    /// What is appended here goes to `commit`, once the batch has succeeded.
    std::string& bytes();
    /// Has `format` append each event behind that, on many threads, when the commands given so far have run.
    void format_each(Formatter format);

    // For libraries and other runtimes:

    /// Calls `step` for each event that is left; what it throws fails that event. The events' commands merge, and run
    /// between those that the batch gives before and after. A context lasts until the module ends.
    void each(std::function<void(ScopedContext&)> const& step);

    /// A column over all events, with what keeps its memory from being reused. It is ready in `stream`.
    struct SharedColumn {
      void* cells;
      std::shared_ptr<void> owner;
    };

    /// Whether the event has the input's product, and whether that was made as whole columns.
    bool has(detail::InputPort const& input, Index event) const {
      return has(event) && store().is_made(input.product, first_ + event);
    }
    bool has_columns(detail::InputPort const& input) const { return store().has_columns(input.product); }

    /// For an input whose type is known only at run time: the column in that place, which has no links.
    SharedColumn share(detail::InputPort const& input, std::size_t column);

    /// For such an output: copies a column from memory on the output's side, whose owner is kept until that is done.
    void copy_in(detail::OutputPort const& output, void* column, void const* from, std::size_t bytes,
                 std::shared_ptr<void> owner);

    /// Pinned memory that lasts until the batch ends.
    template <class T>
    PinnedSpan<T> pinned(Index size) {
      return PinnedSpan<T>(static_cast<T*>(recorder().staging(checked_size(size) * sizeof(T), alignof(T))), size);
    }

    /// The lane's stream, which has been given all commands so far.
    Stream const& stream();
    /// Like `native`, but the call is made now, so that its status is known. Off `cuda`, the stream is null and idle.
    void call_now(std::function<void(cudaStream_t)> const& call);
    /// Blocks the thread until the commands so far have run.
    void wait();

   private:
    struct Columns {
      detail::InputPort const* input;
      std::span<Index const> offsets;
      std::vector<void*> columns;
    };

    template <class T, Side Where, bool Const>
    auto dress(Index rows, std::span<void* const> columns) const {
      using Form = detail::ProductType::Form;
      static_assert(detail::form_of<T>() == Form::table || detail::form_of<T>() == Form::array,
                    "only tables and arrays have columns; take any other product event by event, with `each`");
      if constexpr (detail::form_of<T>() == Form::table) {
        static_assert(!T::has_links, "links count within their event; take such a table event by event, with `each`");
        return detail::Access<T, Where>::template dress<Const>(store(), rows, 0,
                                                               [&](int column, auto) { return columns[column]; });
      } else {
        return detail::Access<T, Where>::template dress<detail::ConstIf<Const, std::remove_extent_t<T>>>(
            store(), columns[0], rows);
      }
    }

    detail::ProductStore& store() const;
    ScopedContext& context(Index event);
    Index in_lane(Index event) const;
    void require_kind(std::string_view kind, std::string_view call) const;
    Columns const& columns_of(detail::InputPort const& input);
    std::span<Index const> rows_of(int product);
    void* joined_column(int product, int slot, Side side, std::size_t cell_bytes, std::size_t alignment,
                        bool is_scalar);
    std::span<void* const> make_columns(detail::OutputPort const& output, std::span<Index const> offsets);
    std::span<void* const> allocate_columns(detail::OutputPort const& output, Capacity rows);

    detail::LaneContext* lane_;
    Index first_;
    Index end_;
    std::vector<Columns> inputs_;
    std::vector<void*> made_;
    std::map<int, std::span<Index const>> rows_;  ///< By product.
    std::vector<std::shared_ptr<void>> kept_;
  };
}  // namespace sluice
