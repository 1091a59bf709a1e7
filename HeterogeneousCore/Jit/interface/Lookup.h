#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "HeterogeneousCore/Kernel/interface/Index.h"
#include "HeterogeneousCore/Utilities/interface/Export.h"

namespace sluice {
  /// A tree that finds a number by the bins in which its inputs lie. Add the leaves first; the last node is the root.
  class SLUICE_API LookupTable {
   public:
    using Node = Index;

    /// NaN says that there is no value, and fails the event.
    Node add_value(double value);

    /// `input` counts the inputs that are numbers. `children` are for what lies below the first edge, for each bin, and
    /// for the rest, NaN included.
    Node add_bins(std::size_t input, std::span<double const> edges, std::span<Node const> children);
    /// The same for bins of equal width.
    Node add_uniform_bins(std::size_t input, double low, double high, std::span<Node const> children);

    Node root() const { return root_; }
    bool may_fail() const { return may_fail_; }
    std::vector<double> const& numbers() const { return numbers_; }

   private:
    Node add(double bins, double input, std::span<double const> edges, std::span<Node const> children);

    std::vector<double> numbers_;
    Node root_ = 0;
    bool may_fail_ = false;
  };

  /// A function that the expressions of an analysis can call.
  struct Lookup {
    struct Input {
      std::string name;
      enum class Type { real, whole, text } type;
    };

    std::vector<Input> inputs;
    /// Takes the arguments that are text, which are known when an expression is compiled. Throws `Error`.
    std::function<LookupTable(std::span<std::string const> texts)> table;
  };
}  // namespace sluice
