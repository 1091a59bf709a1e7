#pragma once

#include <array>
#include <optional>

#include "HeterogeneousCore/Jit/src/Program.h"
#include "HeterogeneousCore/Jit/src/embedded/Word.h"

namespace sluice::detail {
  /// One launch of a program, for one event or for a batch, laid out as embedded/Entry.h reads it.
  class ProgramRow {
   public:
    /// Throws `Error` unless the arguments fit the signature. They must last as long as the row.
    ProgramRow(Recorder& recorder, Program const& program, Extent size, std::span<JitArgument const> arguments);

    /// A program with checks needs scratch memory.
    void launch(std::shared_ptr<KernelInfo const> const& kernel);

   private:
    void add_cells(Column const& column, JitArgument const& argument, bool is_output);
    void add_number(Column const& parameter, JitArgument const& argument);
    void add_word(std::uint64_t value);
    void add_address(CellAddress address, std::size_t cell_bytes = 0);
    void add_capacity(Extent size);
    void add_for_batch(Addresses words);

    /// Checks the sizes that the program reads, and zeroes the new outputs that it may leave unwritten.
    void prepare_cells() const;

    Recorder& recorder_;
    Program const& program_;
    Extent size_;
    std::span<JitArgument const> arguments_;
    std::optional<RowPacker> packer_;  ///< Only for a batch.
    std::size_t count_ = 0;

    struct OfEvent {
      Extent extent;
      std::array<std::uint64_t, most_words + 1> words;
    };

    struct OfBatch {
      Segments segments;
      std::array<SegmentedWord, SLUICE_MOST_SEGMENTED_WORDS> words;
    };

    /// Left uninitialised, since a row uses little of it.
    union Packed {
      Packed() {}  // NOLINT(modernize-use-equals-default)
      OfEvent event;
      OfBatch batch;
    } packed_;
  };
}  // namespace sluice::detail
