#include "python/src/PythonProducer.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "python/src/Results.h"

#include "python/src/Outputs.h"

namespace sluice::python {
  namespace {
    using EventInputs = std::tuple<std::uint64_t, std::optional<std::uint64_t>, std::vector<std::optional<Product>>>;

    EventInputs without_inputs(EventId const& id) {
      return {id.number, id.has_run ? std::optional(id.run) : std::nullopt, {}};
    }

    template <class Answer, class Call>
    Answer with_gil(Call call) {
      nb::gil_scoped_acquire const gil;
      try {
        return nb::cast<Answer>(call());
      } catch (nb::python_error const& error) {
        throw Error("{}", error.what());
      }
    }

    /// Returns the cause if `step` finds fault with what a function has returned.
    template <class Step>
    std::optional<std::string> fault_in(Step step) {
      try {
        step();
      } catch (OutOfMemory const&) {
        throw;
      } catch (DeviceError const&) {
        throw;
      } catch (Error const& error) {
        return error.what();
      }
      return std::nullopt;
    }
  }  // namespace

  PythonProducer::PythonProducer(std::shared_ptr<PyObject> function, std::vector<std::string> const& keys,
                                 ProductPlan const& plan, Side side, bool is_columnar)
      : function_(std::move(function)),
        is_columnar_(is_columnar),
        output_(this, "result", side_for(product_type_of(plan, is_columnar), side),
                product_type_of(plan, is_columnar)) {
    wants_large_batches = is_columnar;
    for (auto const& key : keys) inputs_.emplace_back(this, key, side, false);
  }

  void PythonProducer::open(JobInfo const&) {
    for (auto const& input : inputs_) {
      input.require_readable();
      if (!is_columnar_ || has_flat_columns(input.type)) continue;
      throw ConfigError(
          "'{}' has no flat columns: it is an array for each event, or a table with links; leave out `columnar`",
          std::get<std::string>(input.reads.value));
    }
  }

  void PythonProducer::produce(BatchContext& batch) const {
    is_columnar_ ? produce_columns(batch) : produce_events(batch);
  }

  void PythonProducer::produce_events(BatchContext& batch) const {
    std::vector<ScopedContext*> events;
    batch.each([&](ScopedContext& ctx) { events.push_back(&ctx); });
    auto const& stream = batch.stream();
    InLane const scope(stream);
    ProductReader reader;
    std::vector<EventInputs> given;
    for (auto const* const ctx : events) {
      auto& products = std::get<2>(given.emplace_back(without_inputs(ctx->event())));
      for (auto const& input : inputs_) products.push_back(reader.read(*ctx, input, &stream));
    }
    auto const answers = with_gil<std::vector<std::variant<std::monostate, std::string, Product>>>(
        [&] { return nb::handle(function_.get())(stream.device(), nb::cast(given, nb::rv_policy::copy)); });

    for (std::size_t i = 0; i < events.size(); ++i) {
      auto const& answer = answers.at(i);
      if (std::holds_alternative<std::monostate>(answer)) events[i]->reject();
      if (auto const* const failure = std::get_if<std::string>(&answer)) batch.fail(events[i]->index(), *failure);
      auto const* const product = std::get_if<Product>(&answer);
      if (!product) continue;
      if (auto const fault = fault_in([&] { put(*events[i], output_, *product, stream); }))
        batch.fail(events[i]->index(), *fault);
    }
  }

  void PythonProducer::produce_columns(BatchContext& batch) const {
    Index first = 0;
    Index last = batch.size() - 1;
    while (first < last && !batch.has(first)) ++first;
    while (last > first && !batch.has(last)) --last;
    auto const& stream = batch.stream();
    ProductReader reader;
    std::vector<ProductColumns> given;
    given.reserve(inputs_.size());
    for (auto const& input : inputs_) given.push_back(reader.read(batch, input, &stream));
    InLane const scope(batch.stream());  // Behind the copies that have joined the columns.

    using Made = std::pair<std::optional<AnyArray>, Product>;
    auto const answer = with_gil<std::variant<std::string, Made>>([&] {
      nb::list columns;
      for (auto const& product : given) columns.append(to_python(product));
      std::vector const ends{without_inputs(batch.event(first)), without_inputs(batch.event(last))};
      return nb::handle(function_.get())(stream.device(), ends, columns);
    });
    auto const* const made = std::get_if<Made>(&answer);
    auto const fault = !made ? std::get<std::string>(answer) : fault_in([&] {
      if (!made->first) return put(batch, output_, batch.offsets(inputs_.front()), made->second, stream);
      auto const own = made->first->packed(DType::of(ColumnType::int32)).to(Device::host());
      std::span const offsets(reinterpret_cast<Index const*>(own.data()), own.layout.size());
      if (std::ssize(offsets) != batch.size() + 1 || offsets.front() != 0 || !std::ranges::is_sorted(offsets))
        throw Error("the offsets must start at 0, never fall, and be one more than the {} events", batch.size());
      put(batch, output_, offsets, made->second, stream);
    });
    for (Index event = first; fault && event <= last; ++event) {
      if (batch.has(event)) batch.fail(event, *fault);
    }
  }
}  // namespace sluice::python
