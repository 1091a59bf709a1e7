#pragma once

#include <deque>

#include "HeterogeneousCore/Jit/src/analysis/EventCompiler.h"

namespace sluice::detail {
  /// Runs one kernel in place of several steps: a consumer that fills their sums, or a producer of what other modules
  /// read of them. Its ports are made first, and its kernel once the types of its inputs are known.
  class FusedModule : public ChoosesColumns, public CompiledAtRunTime {
   public:
    using Work = std::function<void(EventCompiler&)>;

    /// `origin` starts messages about it.
    static std::shared_ptr<FusedModule> make(bool is_producer, std::string origin,
                                             std::shared_ptr<std::vector<SourceColumn> const> of_source);
    virtual Module& module() = 0;

    /// Reads that product, unless it does so already. `made` is its type, if it may be something other than a table.
    void add_input(InputTable table, std::string const& reference, ProductType const& made = {});
    OutputPort& add_output(std::string name);
    /// Returns where its words start among those of all.
    std::size_t add_sums(Accumulator<BinnedSums>& sums);

    std::vector<Work> work;       ///< Empty if the input is not known.
    std::set<std::string> names;  ///< That are looked up in the table which its chains start from.
    bool has_verdict = false;
    bool has_conditions = false;
    CollectionSource* source = nullptr;  ///< Is told if the kernel may fail an event, which must then have a name.

    std::vector<std::string> names_wanted(InputPort const& input) const override;
    void settle(std::span<ColumnFinder const> finders) override;

    void load_kernels(Device device) override { kernel().code.load(device); }
    void check_kernels(Backend backend) override { kernel().code.compile(backend); }
    bool has_code() const override { return kernel_.has_value(); }
    JitCounts jit_counts() const override { return kernel().code.counts(); }
    std::string sources() const override { return {}; }

   protected:
    void run(ScopedContext& ctx) const;

   private:
    EventKernel const& kernel() const;

    std::string origin_;
    std::shared_ptr<std::vector<SourceColumn> const> of_source_;
    std::vector<InputTable> tables_;
    std::deque<InputPort> inputs_;
    std::deque<OutputPort> outputs_;
    Accumulator<BinnedSums> const* first_sums_ = nullptr;
    std::optional<EventKernel> kernel_;
  };

  /// The type of an array's or a plain value's cells, if they are numbers.
  std::optional<ColumnType> cell_type_of(ProductType const& type);
}  // namespace sluice::detail
