#pragma once

#include <array>

#include "HeterogeneousCore/Jit/src/Program.h"

namespace sluice::detail {
  /// One launch of a program, laid out as embedded/Word.h reads it.
  class ProgramRow {
   public:
    /// Throws `Error` unless the arguments fit the signature.
    ProgramRow(Program const& program, Extent size, std::span<JitArgument const> arguments);

    /// A program with checks needs scratch memory.
    void launch(Recorder& recorder, std::shared_ptr<KernelInfo const> const& kernel);

   private:
    void add_cells(Column const& column, JitArgument const& argument, bool is_output);
    void add_number(Column const& parameter, JitArgument const& argument);
    void add(void const* pointer) { packed_.words[count_++] = reinterpret_cast<std::uintptr_t>(pointer); }

    Program const& program_;
    std::size_t count_ = 0;
    struct {
      Extent extent;
      std::array<std::uint64_t, most_words> words;
    } packed_;
  };

}  // namespace sluice::detail
