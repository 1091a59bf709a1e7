#include "python/src/PythonSource.h"

#include <algorithm>
#include <cstring>

#include "python/src/Outputs.h"

namespace sluice::python {
  class PythonSource::FedEvents final : public Claim {
   public:
    FedEvents(std::vector<FedEvent> events, PythonSource const& source)
        : Claim(static_cast<Index>(events.size())), events_(std::move(events)), source_(&source) {}

    void fill_batch(Index first, BatchContext& batch) const override {
      auto const events = std::span(events_).subspan(first, batch.size());
      for (Index place = 0; auto const& event : events) {
        if (auto id = batch.event(place++); event.number || event.run) {
          id.number = event.number.value_or(id.number);
          id.run = event.run.value_or(0);
          id.has_run = event.run.has_value();
          batch.identify(place - 1, id);
        }
      }
      try {
        if (events.front().gathered) return source_->fill_gathered(events, batch);
      } catch (ValueError const&) {  // NOLINT(bugprone-empty-catch): one by one, the event to blame is found
      }
      source_->fill_each(events, batch);
    }

   private:
    std::vector<FedEvent> events_;
    PythonSource const* source_;
  };

  PythonSource::PythonSource(std::shared_ptr<Channel> channel) : channel_(std::move(channel)) {
    shares_device_memory = true;
  }

  void PythonSource::add_output(std::string const& name, ProductPlan const& plan, Side side,
                                std::vector<std::string> long_numbers) {
    auto& output = add_offer(outputs_, this, name, plan, side);
    output.long_numbers = std::move(long_numbers);
    // An array has the type of the first event's, which no one has chosen.
    if (output.type.form != detail::ProductType::Form::table) output.unrounded = {""};
    first_columns_ = output.offered.value_or(Schema());
  }

  void PythonSource::plan_gathering() {
    if (outputs_.size() != 1 || outputs_.front().side != Side::host) return;
    auto const& output = outputs_.front();
    auto given = first_columns_;
    std::erase_if(given, [](Column const& column) { return column.type == ColumnType::text; });
    for (std::size_t column = 0; column < output.type.columns.size(); ++column) {
      auto const name = given_name(output, column);
      auto& origin = origins_.emplace_back();
      if (!output.is_read[column]) continue;
      if (auto const place = find_column(given, name)) {
        auto const found = std::ranges::find(gathered_, *place, &GatheredColumn::place);
        origin = found - gathered_.begin();
        if (found == gathered_.end()) gathered_.push_back({*place, &DType::of(given[*place].type)});
      } else if (find_column(first_columns_, name)) {
        return;  // It holds no numbers, so each event fails.
      } else {
        defaulted_.push_back(name);
      }
    }
    given_ = std::move(given);
  }

  std::unique_ptr<Claim> PythonSource::claim(ClaimLimits limits) {
    auto events = channel_->claim(limits);
    return events ? std::make_unique<FedEvents>(std::move(*events), *this) : nullptr;
  }

  std::byte* PythonSource::cells_of(FedEvent const& event, std::size_t column) const {
    auto* cells = event.gathered.get();
    for (auto const& before : std::span(gathered_).first(column))
      cells += padded(event.rows * std::size_t{before.type->bytes});
    return cells;
  }

  Product PythonSource::to_product(FedEvent const& event) const {
    auto const host = Device::host();
    auto const storage = std::make_shared<Storage>(host, event.gathered);
    Product product;
    for (auto const& [place, type] : gathered_) {
      AnyArray const cells{storage, default_stream(host), cells_of(event, product.size()),
                           Layout::contiguous({event.rows}), type};
      product.emplace_back(given_[place].name, cells);
    }
    return product;
  }

  void PythonSource::fill_each(std::span<FedEvent const> events, BatchContext& batch) const {
    batch.fill_each([&](Index place, SourceContext& ctx) {
      auto const& event = events[place];
      for (std::size_t i = 0; i < outputs_.size(); ++i)
        put(ctx, outputs_[i], event.gathered ? to_product(event) : event.products.at(i), ctx.stream());
    });
  }

  void PythonSource::fill_gathered(std::span<FedEvent const> events, BatchContext& batch) const {
    auto const& output = outputs_.front();
    auto const& columns = output.type.columns;
    std::vector<Index> offsets{0};
    for (auto const& event : events) offsets.push_back(checked_size(std::int64_t{offsets.back()} + event.rows));
    auto const join = [&](std::size_t origin, void* into) {
      std::size_t const bytes = gathered_[origin].type->bytes;
      for (std::size_t place = 0; auto const& event : events) {
        auto* const to = static_cast<std::byte*>(into) + offsets[place++] * bytes;
        std::copy_n(cells_of(event, origin), event.rows * bytes, to);
      }
    };
    std::map<std::size_t, AnyArray> converted;
    for (std::size_t column = 0; column < columns.size(); ++column) {
      auto const origin = origins_[column];
      if (!origin || gathered_[*origin].type->column == columns[column].type) continue;
      auto const joined = AnyArray::empty({offsets.back()}, *gathered_[*origin].type, Device::host());
      join(*origin, joined.data());
      converted.emplace(column, as_column(joined, output, column));
    }
    for (std::size_t column = 0; void* const into : batch.make(output, offsets)) {
      if (auto const found = converted.find(column); found != converted.end()) {
        std::copy_n(found->second.data(), offsets.back() * size_of(columns[column].type),
                    static_cast<std::byte*>(into));
      } else if (auto const origin = origins_[column]) {
        join(*origin, into);
      } else if (output.is_read[column]) {
        fill_with_default(into, offsets.back(), columns[column]);
      }
      ++column;
    }
  }
}  // namespace sluice::python
