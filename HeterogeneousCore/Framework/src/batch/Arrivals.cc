#include "HeterogeneousCore/Framework/src/batch/Arrivals.h"

#include <algorithm>
#include <cstring>
#include <tuple>

#include "HeterogeneousCore/Device/interface/Emulated.h"

namespace sluice::detail {
  void Arrivals::take_verdicts() {
    for (auto const& verdict : batch_.verdicts) {
      if (verdict.keeps != nullptr) {
        verdicts_.emplace_back(batch_.stage, verdict);
        batch_.states[batch_.stage].undecided = true;
      } else {
        batch_.reject(batch_.stage, verdict.event);
      }
    }
    batch_.verdicts.clear();
  }

  void Arrivals::expect_column(Transfer const& download) {
    if (download.column && batch_.recorder.stream().device().backend() == Backend::emulated)
      columns_.push_back(download);
  }

  void Arrivals::receive() {
    receive_failures();
    for (auto const& [stage, verdict] : verdicts_) {
      batch_.states[stage].undecided = false;
      if (!batch_.is_present(stage, verdict.event)) continue;
      auto const flag = *reinterpret_cast<unsigned char const*>(verdict.keeps);
      if (flag > 1)
        batch_.fail(verdict.event, stage, "the flag for `keep_if` is neither true nor false; did nothing write it?");
      if (flag == 0) batch_.reject(stage, verdict.event);
    }
    std::size_t step = 0;
    for (auto const& [maker, event, end_of_steps] : conversions_) {
      try {
        for (; step < end_of_steps && batch_.is_present(maker, event); ++step) conversion_steps_[step]();
      } catch (...) {
        batch_.fail_by_exception(event, maker);
      }
      step = end_of_steps;
    }
    for (auto const& download : columns_) check_written(download);
    clear();
  }

  void Arrivals::receive_failures() {
    // An event's first failure is the cause of the others. Within a module, a failed check leaves sizes unwritten, and
    // a product's overflow says more than that of a launch over it.
    enum class Rank { check, product, launch };
    std::vector<std::tuple<std::size_t, Rank, Index, std::string>> failures;
    for (auto& [kind, account, event, message] : batch_.recorder.take_failures()) {
      failures.emplace_back(account->number, kind == KernelFailure::Kind::check ? Rank::check : Rank::launch, event,
                            std::move(message));
    }
    for (auto const& [product, stage, event, on_host] : sizes_) {
      Index const capacity = batch_.store.extent(product, event).capacity();
      batch_.store.rows(product, event) = *on_host;
      if (fits(*on_host, capacity)) continue;
      failures.emplace_back(
          stage, Rank::product, event,
          fmt::format("product '{}' needs {} rows but holds {}", name_of_product(product), *on_host, capacity));
    }
    std::ranges::stable_sort(failures, {},
                             [](auto const& failure) { return std::pair(get<0>(failure), get<1>(failure)); });
    for (auto const& [stage, rank, event, message] : failures) batch_.fail(event, stage, message);
  }

  /// Arithmetic keeps a NaN's payload, so the poison also shows in values that were computed from it.
  /// As an integer it could be a true result, so only floats are checked.
  void Arrivals::check_written(Transfer const& download) {
    auto const& column = *download.column;
    if (column.type != ColumnType::float32 && column.type != ColumnType::float64) return;
    constexpr std::uint32_t sign = 0x80000000;
    auto const cell_bytes = size_of(column.type);
    for (Index event = batch_.first; event < batch_.end; ++event) {
      auto const* const cells = static_cast<std::byte const*>(batch_.store.address(download.to, event));
      if (!cells || !batch_.is_present(download.maker, event)) continue;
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

  void Arrivals::clear() noexcept {
    sizes_.clear();
    verdicts_.clear();
    conversions_.clear();
    conversion_steps_.clear();
    columns_.clear();
  }
}  // namespace sluice::detail
