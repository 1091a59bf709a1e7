#pragma once

#include <variant>

#include "python/src/Join.h"
#include "python/src/Owners.h"

namespace sluice::python {
  /// What Python takes of one batch.
  struct ResultBatch {
    /// Whole columns, or else the product of each event that has it.
    using Taken = std::variant<ProductColumns, std::vector<std::optional<Product>>>;

    std::vector<EventId> ids;
    std::vector<Taken> products;
  };

  /// Events that have succeeded, in order: those of a batch, or all that start in one chunk.
  struct Results {
    /// Consecutive events of one batch.
    struct Piece {
      std::shared_ptr<ResultBatch const> batch;
      Index first;
      Index end;
    };

    /// The place of the first event's input.
    std::uint32_t input() const { return pieces.front().batch->ids[pieces.front().first].input; }

    /// An `Event` for each, with the products in those places under those names. `from_product(product, on_host)`
    /// makes the object for any product but a plain table.
    nb::list events(std::vector<std::tuple<nb::object, std::size_t, bool>> const& wanted,
                    nb::handle from_product) const;

    /// Takes out some of the first events; none if it has no more.
    std::optional<Results> pop(Index most);

    /// The events that have all products in those places, with those joined; none if there is no such event.
    std::optional<Results> with_all(std::vector<std::size_t> const& places) const;

    /// Of the product in that place, unless it was taken event by event.
    void start_join(std::size_t place);

    /// The events' numbers, and their runs if the first has one.
    std::pair<AnyArray, std::optional<AnyArray>> identities() const;

    std::deque<Piece> pieces;
    std::map<std::size_t, std::shared_ptr<Join>> joins;
  };

  /// (offsets, whether each event is present or None, [(name, cells, whether they are one for each event)])
  nb::tuple to_python(ProductColumns const& product);
}  // namespace sluice::python
