#include "HeterogeneousCore/Jit/src/analysis/FusedModule.h"

#include <algorithm>

#include "HeterogeneousCore/Framework/interface/Consumer.h"
#include "HeterogeneousCore/Framework/interface/Producer.h"

namespace sluice::detail {
  namespace {
    // Every batch clears and reads all sums, which a small batch would spend most of its time on.
    constexpr std::size_t most_words_for_small_batches = 1 << 14;

    template <class Base>
    struct Fused : Base, FusedModule {
      Fused() {
        this->may_have_run_hooks = false;
        this->is_reusable = this->is_made_by_type = true;
      }

      Module& module() override { return *this; }
      bool may_reject() const override { return has_conditions; }
      std::optional<double> cpu_nanoseconds_per_row() const override {
        return 5 + 2.0 * static_cast<double>(work.size());
      }
    };

    struct FusedProducer final : Fused<Producer> {
      void produce(ScopedContext& ctx) const override { run(ctx); }
    };

    struct FusedConsumer final : Fused<Consumer> {
      void consume(ScopedContext& ctx) const override { run(ctx); }
    };

    /// An array or a plain value, as a table with one column that has no name.
    Column only_column(ProductType const& type) {
      return {"", cell_type_of(type).value_or(ColumnType::text), std::nullopt,
              type.form == ProductType::Form::value ? ColumnShape::scalar : ColumnShape::rows};
    }

    Extent size_of_made(ScopedContext& ctx, MadeTable const& made, std::vector<DeviceTable> const& inputs) {
      if (made.same_rows) return inputs[*made.same_rows].size;
      if (made.factors.empty()) return 1;
      Capacity product = 1;
      for (auto const& factor : made.factors) {
        auto sum = capacity_of(inputs[factor.front()].size);
        for (int const table : std::span(factor).subspan(1)) sum = sum + capacity_of(inputs[table].size);
        product = &factor == made.factors.data() ? sum : product * sum;
      }
      return Overflow::watched(extent_of(product, ctx.scalar<Index>().address()));
    }
  }  // namespace

  std::optional<ColumnType> cell_type_of(ProductType const& type) {
    if (type.form != ProductType::Form::array && type.form != ProductType::Form::value) return std::nullopt;
    for (int number = 0; number < static_cast<int>(ColumnType::text); ++number) {
      auto const tried = static_cast<ColumnType>(number);
      if (visit_type(tried, [&]<class T>(std::type_identity<T>) { return typeid(T) == *type.identity; })) return tried;
    }
    return std::nullopt;
  }

  std::shared_ptr<FusedModule> FusedModule::make(bool is_producer, std::string origin,
                                                 std::shared_ptr<std::vector<SourceColumn> const> of_source) {
    auto made = is_producer ? std::shared_ptr<FusedModule>(std::make_shared<FusedProducer>())
                            : std::make_shared<FusedConsumer>();
    made->origin_ = std::move(origin);
    made->of_source_ = std::move(of_source);
    return made;
  }

  void FusedModule::add_input(InputTable table, std::string const& reference, ProductType const& made) {
    for (std::size_t i = 0; i < tables_.size(); ++i) {
      if (tables_[i].kind == table.kind && inputs_[i].reads.texts().front() == reference) return;
    }
    auto& input = inputs_.emplace_back(&module(), fmt::format("input {}", inputs_.size() + 1), "", Side::device,
                                       made.identity ? made : ProductType());
    input.reads.value = reference;
    input.reads.origin = origin_;
    input.is_routed = table.kind == InputTable::Kind::single_values || table.kind == InputTable::Kind::collection;
    tables_.push_back(std::move(table));
  }

  OutputPort& FusedModule::add_output(std::string name) {
    return outputs_.emplace_back(&module(), std::move(name), Side::device, ProductType());
  }

  std::size_t FusedModule::add_sums(Accumulator<BinnedSums>& sums) {
    auto& all = module().accumulators;
    if (all.empty()) first_sums_ = &sums;
    if (std::ranges::count(all, &sums) == 0) all.push_back(&sums);
    std::size_t first_word = 0;
    for (auto port = all.begin(); *port != &sums; ++port) first_word += (*port)->words();
    module().wants_large_batches |= first_word + sums.words() > most_words_for_small_batches;
    return first_word;
  }

  std::vector<std::string> FusedModule::names_wanted(InputPort const& input) const {
    for (std::size_t i = 0; i < tables_.size(); ++i) {
      if (&inputs_[i] == &input && tables_[i].kind == InputTable::Kind::start) return {names.begin(), names.end()};
    }
    return {};
  }

  void FusedModule::settle(std::span<ColumnFinder const> finders) {
    if (work.empty()) return;
    std::vector own(finders.begin(), finders.end());
    for (std::size_t i = 0; i < own.size(); ++i) {
      if (auto const& type = inputs_[i].type; type.identity)
        own[i] = {[&](auto const&) { return only_column(type); }, [] { return std::vector{std::string()}; }, nullptr};
    }
    EventCompiler compiler(tables_, std::move(own), *of_source_);
    try {
      for (auto const& add : work) add(compiler);
      kernel_ = compiler.finish();
    } catch (Mistake const& mistake) {
      throw ConfigError("{}: {}", origin_, mistake.what());
    }
    if (source && *kernel().faults != '\0') source->needs_identities = true;
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      if (!inputs_[i].type.identity) inputs_[i].type.columns = kernel().read[i];
    }
    for (std::size_t i = 0; i < outputs_.size(); ++i) outputs_[i].type.columns = kernel().made[i].columns;
  }

  EventKernel const& FusedModule::kernel() const {
    if (!kernel_) throw ConfigError("there is no input; name files after the configuration");
    return *kernel_;
  }

  void FusedModule::run(ScopedContext& ctx) const {
    Arguments::Given given;
    // By copy, since gcc 12 sees an overrun in the move of a small vector.
    auto const add = [&](DeviceTable const& table) { given.tables.push_back(table); };
    for (std::size_t i = 0; i < inputs_.size(); ++i) add(device_table(ctx, inputs_[i], kernel().read[i]));
    for (std::size_t i = 0; i < outputs_.size(); ++i)
      add(make_device_table(ctx, outputs_[i], size_of_made(ctx, kernel().made[i], given.tables), 0));
    if (first_sums_) given.sums = ctx.get(*first_sums_).words;
    auto const verdict = has_verdict ? std::optional(ctx.scalar<bool>()) : std::nullopt;
    if (verdict) given.verdict = verdict->address();
    kernel().arguments.launch(ctx, kernel().code, given, kernel().faults);
    if (verdict) ctx.keep_if(*verdict);
  }
}  // namespace sluice::detail
