#include "HeterogeneousCore/Framework/src/batch/Downloads.h"

#include <algorithm>
#include <cstring>

#include "HeterogeneousCore/Device/interface/Emulated.h"

namespace sluice::detail {

  void Downloads::expect_column(Transfer const& download) {
    if (download.column && batch_.recorder.stream().device().capabilities().checks_memory) columns_.push_back(download);
  }

  void Downloads::receive() {
    received_stages_ = batch_.stage();
    auto const failures = take_failures();
    auto failure = failures.begin();
    // Stage by stage, as if each had been waited for.
    auto& verdicts = batch_.verdicts;
    for (std::size_t stage = 0; failure != failures.end() || verdicts.any_open(); ++stage) {
      verdicts.receive_inherited(stage);
      for (; failure != failures.end() && failure->stage == stage; ++failure) {
        if (failure->event == all_events) {
          throw Error("module '{}': {}", batch_.job.schedule.stages[stage].module->name, failure->message);
        }
        batch_.fail(failure->event, stage, failure->message);
      }
      verdicts.receive_own(stage);
    }
    std::size_t step = 0;
    for (auto const& [maker, event, end_of_steps] : conversions_) {
      try {
        for (; step < end_of_steps && batch_.status.is_present(maker, event); ++step) conversion_steps_[step]();
      } catch (...) {
        batch_.fail_by_exception(event, maker);
      }
      step = end_of_steps;
    }
    for (auto const& download : columns_) check_written(download);
    clear();
  }

  std::vector<Downloads::Failure> Downloads::take_failures() {
    std::vector<Failure> failures;
    for (auto& [kind, account, event, message] : batch_.recorder.take_failures()) {
      failures.push_back({account->number, kind == KernelFailure::Kind::check ? Rank::check : Rank::launch, event,
                          std::move(message)});
    }
    for (auto const& size : sizes_) receive_size(size, failures);
    std::ranges::stable_sort(failures, {},
                             [](Failure const& failure) { return std::pair(failure.stage, failure.rank); });
    return failures;
  }

  void Downloads::receive_size(Size const& size, std::vector<Failure>& failures) {
    auto& store = batch_.store;
    auto const check = [&](Index event, Index rows, Index capacity) {
      if (fits(rows, capacity)) return;
      failures.push_back(
          {size.stage, Rank::product, event,
           fmt::format("product '{}' needs {} rows but holds {}", name_of_product(size.product), rows, capacity)});
    };
    if (size.event != all_events) {
      store.set_rows(size.product, size.event, *size.on_host);
      return check(size.event, *size.on_host, store.extent(size.product, size.event).capacity());
    }
    store.set_rows(size.product, size.on_host);
    auto const sizes = capacity_of(store.extent(size.product, all_events)).sizes();
    Index const events = batch_.size();
    Index signs = 0;
    for (Index event = 0; event < events; ++event)
      signs |= size.on_host[event] | (sizes.capacity_at(event) - (size.on_host[event] & max_index));
    for (Index event = 0; signs < 0 && event < events; ++event)
      check(event, size.on_host[event], sizes.capacity_at(event));
  }

  /// Arithmetic keeps a NaN's payload, so the poison also shows in values that were computed from it.
  /// As an integer it could be a true result, so only floats are checked.
  void Downloads::check_written(Transfer const& download) {
    auto const& column = *download.column;
    if (column.type != ColumnType::float32 && column.type != ColumnType::float64) return;
    constexpr std::uint32_t sign = 0x80000000;
    auto const cell_bytes = size_of(column.type);
    for (Index event = 0; event < batch_.size(); ++event) {
      auto const* const cells = static_cast<std::byte const*>(batch_.store.address(download.to, event));
      if (!cells || !batch_.status.is_present(download.maker, event)) continue;
      for (std::size_t row = 0; row < cell_count(column.shape, batch_.store.rows(download.product, event), 0); ++row) {
        std::uint32_t high_word = 0;
        std::memcpy(&high_word, cells + (row + 1) * cell_bytes - sizeof high_word, sizeof high_word);
        if ((high_word | sign) != emulated::poison) continue;
        batch_.fail(event, download.maker,
                    fmt::format("product '{}' has a value in column '{}', row {}, that comes from memory which nothing "
                                "wrote, or which was freed",
                                name_of_product(download.product), column.name, row));
        break;
      }
    }
  }

  void Downloads::clear() noexcept {
    sizes_.clear();

    conversions_.clear();
    conversion_steps_.clear();
    columns_.clear();
  }
}  // namespace sluice::detail
