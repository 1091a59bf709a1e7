#pragma once

#include <map>
#include <string>
#include <vector>

#include "HeterogeneousCore/Jit/interface/JitKernel.h"

namespace sluice::detail {
  /// What a kernel over whole events takes, and where in its words.
  class Arguments {
   public:
    struct Argument {
      enum class Kind {
        rows,    ///< Of a table.
        count,   ///< Of a table whose size may be on the device.
        column,  ///< The first cell of the first event.
        number,
        spread,  ///< 1 if each event has scratch memory of its own, and 0 if all use the same in turn.
        scratch,
        sums,  ///< Of all accumulators.
        verdict,
        check
      };

      auto operator<=>(Argument const&) const = default;

      Kind kind;
      int table = 0;                ///< The inputs, and then the outputs.
      std::uint64_t value = 0;      ///< The place of a column, the bits of a number, or the bytes of a scratch cell.
      std::vector<int> bound = {};  ///< The tables for whose rows there is scratch memory.
      std::size_t serial = 0;       ///< Tells apart those that are alike.
    };

    /// What one launch has for them.
    struct Given {
      std::vector<DeviceTable> tables;
      CellAddress sums = {};
      CellAddress verdict = {};
    };

    /// Each gives the code for an argument, which is added unless it is there. This is for one of one word.
    std::string word(Argument const& argument);
    /// An `EventRows`.
    std::string rows(int table);
    /// A pointer to the event's cells.
    std::string cells(Argument const& argument, std::string_view type);
    /// The words that tell where each event's sums are.
    std::string sums();

    std::size_t words() const { return words_; }

    /// `faults` holds the message of each, with `fault_separator` before it.
    void launch(Launcher& launcher, JitKernel const& kernel, Given const& given, char const* faults) const;

    static constexpr char fault_separator = '\x1e';

   private:
    std::size_t place_of(Argument const& argument, std::size_t words);

    std::map<Argument, std::size_t> places_;
    std::size_t words_ = 0;
  };

  using ArgumentKind = Arguments::Argument::Kind;
}  // namespace sluice::detail
