#include "python/src/PythonSink.h"

#include <cstring>

namespace sluice::python {
  PythonSink::PythonSink(std::shared_ptr<Channel> channel, std::vector<Wanted> wanted, bool by_input)
      : channel_(std::move(channel)), wanted_(std::move(wanted)), by_input_(by_input) {
    shares_device_memory = true;
    for (auto const& product : wanted_) inputs_.emplace_back(this, std::to_string(inputs_.size()), product.side, true);
  }

  void PythonSink::ask_for(ProductPlan const& columns) {
    asked_.emplace(this, "columns", "The source", Side::host, product_type_of(columns), true);
  }

  void PythonSink::open(JobInfo const&) {
    for (auto const& input : inputs_) input.require_readable();
  }

  void PythonSink::format_batch(BatchContext& batch) const {
    if (batch.size() == 0) return;
    auto const taken = std::make_shared<ResultBatch>();
    ProductReader reader;
    for (auto const& input : inputs_) {
      bool const as_columns = wanted_[taken->products.size()].as_columns || batch.has_columns(input);
      if (as_columns && has_flat_columns(input.type)) {
        taken->products.emplace_back(reader.read(batch, input, nullptr));
        continue;
      }
      std::vector<std::optional<Product>> each(batch.size());
      auto const first = batch.event(0).place;
      batch.each([&](ScopedContext& ctx) { each[ctx.event().place - first] = reader.read(ctx, input, nullptr); });
      taken->products.emplace_back(std::move(each));
    }
    Results results;
    auto& pieces = results.pieces;
    taken->ids.reserve(batch.size());
    for (Index event = 0; event < batch.size(); ++event) {
      auto const input = taken->ids.emplace_back(batch.event(event)).input;
      if (!batch.has(event)) continue;
      if (pieces.empty() || pieces.back().end != event || taken->ids[event - 1].input != input)
        pieces.push_back({taken, event, event});
      ++pieces.back().end;
    }
    auto const place = taken->ids.front().place;
    batch.bytes().append(reinterpret_cast<char const*>(&place), sizeof place);
    std::scoped_lock const lock(mutex_);
    std::swap(uncommitted_[place], results);
  }

  void PythonSink::commit(std::string_view bytes) {
    for (std::uint64_t place = 0; !bytes.empty(); bytes.remove_prefix(sizeof place)) {
      std::memcpy(&place, bytes.data(), sizeof place);
      std::vector<Results> ended;
      {
        // Those before it are of attempts that were given up.
        std::scoped_lock const lock(mutex_);
        while (!uncommitted_.empty() && uncommitted_.begin()->first <= place)
          ended.push_back(std::move(uncommitted_.extract(uncommitted_.begin()).mapped()));
      }
      for (auto& piece : ended.back().pieces) {
        if (by_input_ && !committed_.pieces.empty() && committed_.input() != piece.batch->ids[piece.first].input)
          flush();
        committed_.pieces.push_back(std::move(piece));
      }
    }
    if (!by_input_) flush();
  }

  void PythonSink::flush() {
    if (committed_.pieces.empty()) return;
    for (std::size_t place = 0; place < wanted_.size(); ++place) {
      if (wanted_[place].as_columns) committed_.start_join(place);
    }
    // A chunk's results hold much of the job's memory, so few may wait.
    channel_->deliver(std::exchange(committed_, {}), by_input_ ? 1 : 4);
  }
}  // namespace sluice::python
