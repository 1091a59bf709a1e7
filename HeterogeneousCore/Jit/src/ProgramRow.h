#pragma once

#include <array>

#include "HeterogeneousCore/Jit/src/Program.h"

namespace sluice::detail {
  /// One launch of a program, laid out as embedded/Word.h reads it.
  class ProgramRow {
   public:
    /// Throws `Error` unless the arguments fit the signature. They must last as long as the row.
    ProgramRow(Program const& program, Extent size, std::span<JitArgument const> arguments);

    /// A program with checks needs scratch memory.
    void launch(Recorder& recorder, std::shared_ptr<KernelInfo const> const& kernel);

   private:
    void add_cells(Column const& column, JitArgument const& argument, bool is_output);
    void add_number(Column const& parameter, JitArgument const& argument);
    void add(void const* pointer) { packed_.words[count_++] = reinterpret_cast<std::uintptr_t>(pointer); }

    /// Checks the sizes that the program reads, and zeroes the new outputs that it may leave unwritten.
    void prepare_cells(Recorder& recorder) const;

    Program const& program_;
    std::span<JitArgument const> arguments_;
    std::size_t count_ = 0;
    struct {
      Extent extent;
      std::array<std::uint64_t, most_words + 1> words;
    } packed_;
  };

}  // namespace sluice::detail
