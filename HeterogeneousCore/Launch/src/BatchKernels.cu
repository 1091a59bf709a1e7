// The commands that the core adds to a recording for a whole batch. Most have a thread for each event.
#include <algorithm>

#include "HeterogeneousCore/Launch/interface/detail/RecordLaunch.h"
#include "HeterogeneousCore/Launch/src/FailureWatch.h"

namespace sluice::detail {
  namespace {
    SLUICE_KERNEL void report_count(Index, Extent size, Index* report) {
      auto const* const count = Overflow::count(size);
      if (count && !fits(*count, Overflow::capacity(size))) *report = *count;
    }

    SLUICE_KERNEL void report_check(Index, std::int64_t const* least, Index* guard, std::int64_t* report,
                                    bool* failed) {
      if (*least == Check::passed) return;
      *guard = 1;
      *report = *least;
      *failed = true;
    }

    SLUICE_KERNEL void gather_guard(Index event, Index const* const* own, Index* guards) {
      if (own[event] && *own[event] != 0) guards[event] = 1;
    }

    SLUICE_KERNEL void seed_event(Index event, std::uint64_t seed, std::uint64_t module, BatchRecorder::Identities ids,
                                  Random* generators) {
      generators[event] = Random(seed, ids.runs ? ids.runs[event] : ids.first_run,
                                 ids.numbers ? ids.numbers[event] : ids.first_number + event, module,
                                 ids.inputs ? ids.inputs[event] : ids.first_input);
    }

    SLUICE_KERNEL void read_flag(Index, std::uint8_t const* flag, std::uint8_t* verdict) { *verdict = *flag ^ 1; }

    SLUICE_KERNEL void add_mask(Index event, std::uint8_t const* mask, std::uint8_t* joined) {
      joined[event] |= mask[event];
    }

    SLUICE_KERNEL void read_count(Index, Extent size, Index* count) {
      *count = Overflow::count(size) ? *Overflow::count(size) : Overflow::capacity(size);
    }

    /// Each event's cell of a column that has one for each.
    template <class T>
    DeviceScalar<T> cell_of_each(BatchRecorder& batch, T* column) {
      return DeviceScalar<T>::at(batch.cells({reinterpret_cast<std::byte*>(column), nullptr, sizeof(T)}));
    }

    template <auto Kernel, class... Args>
    void launch_own(Recorder& recorder, Extent size, Args const&... args) {
      record_launch<Kernel, compiles_device_code>(recorder, size, args...);
    }
  }  // namespace

  template <class T>
  T* BatchRecorder::filled(T value) {
    auto* const column = static_cast<T*>(recorder_->batch_memory_.take(events() * sizeof(T), alignof(T)));
    prepare([&] { recorder_->fill(column, events(), &value, sizeof value); });
    return column;
  }

  void BatchRecorder::check_size(Extent size, KernelInfo const& launched) {
    if (reason_) return;
    auto* const reports = staging<Index>(events());
    std::fill_n(reports, events(), 0);
    launch_own<report_count>(*recorder_, 1, size, cell_of_each(*this, reports));
    commands_.back().is_own = true;
    commands_.back().before = [this, reports, kernel = &launched, sizes = capacity_of(size).sizes()] {
      recorder_->failures_->watch_overflows(*recorder_->account_, *kernel, {reports, std::size_t(events())}, sizes);
    };
  }

  void BatchRecorder::settle_check(CellAddress least, char const* message, DescribeCheck describe) {
    if (reason_) return;
    if (!recorder_->guard_column_) recorder_->guard_column_ = filled(Index{0});
    auto* const reports = staging<std::int64_t>(events());
    auto* const failed = staging<bool>(events());
    std::fill_n(failed, events(), false);
    launch_own<report_check>(*recorder_, 1, DeviceScalar<std::int64_t>::at(least),
                             cell_of_each(*this, recorder_->guard_column_), cell_of_each(*this, reports),
                             cell_of_each(*this, failed));
    commands_.back().before = [=, this] {
      recorder_->failures_->watch_checks(*recorder_->account_, {failed, std::size_t(events())}, reports, message,
                                         describe);
    };
  }

  /// Modules that were recorded event by event have a word of their own for each event that they have checked.
  void BatchRecorder::gather_guards() {
    auto& own = recorder_->guards_;
    if (own.empty()) return;
    if (!recorder_->guard_column_) recorder_->guard_column_ = filled(Index{0});
    auto* const table = staging<Index const*>(events());
    std::ranges::copy(own, table);
    own.clear();
    launch_own<gather_guard>(*recorder_, events(), upload(table, events()), recorder_->guard_column_);
  }

  Random BatchRecorder::random(std::uint64_t seed, std::uint64_t module, Identities const& identities) {
    auto ids = identities;
    auto const send = [&]<class T>(T const*& column) {
      if (column) column = upload(std::copy_n(column, events(), staging<T>(events())) - events(), events());
    };
    send(ids.numbers);
    send(ids.runs);
    send(ids.inputs);
    auto const generators = recorder_->scratch(1, sizeof(Random), alignof(Random));
    if (reason_) return {seed, 0, 0, module};
    auto* const first = reinterpret_cast<Random*>(generators.batch()->on_host.base);
    // Held back too, since the scratch memory goes if the recording is given up.
    commands_.push_back({nullptr, 0, false, true, [=, this] {
                           auto const row = RowOf<seed_event>::pack(events(), seed, module, ids, first);
                           recorder_->give(kernel_info<seed_event, compiles_device_code>(), &row, false);
                         }});
    return RandomAccess::make(*generators.batch());
  }

  std::uint8_t* BatchRecorder::verdicts(CellAddress flags) {
    auto* const column = filled(std::uint8_t{1});
    launch_own<read_flag>(*recorder_, 1, DeviceScalar<std::uint8_t>::at(flags), cell_of_each(*this, column));
    count_last_as_copy();
    return column;
  }

  std::uint8_t const* BatchRecorder::join(std::span<std::uint8_t const* const> masks_on_device) {
    if (masks_on_device.size() < 2) return masks_on_device.empty() ? nullptr : masks_on_device.front();
    auto* const joined = filled(std::uint8_t{0});
    for (auto const* const mask : masks_on_device) launch_own<add_mask>(*recorder_, events(), mask, joined);
    return joined;
  }

  Index* BatchRecorder::keep_counts(Extent size) {
    auto* const column = filled(Index{0});
    launch_own<read_count>(*recorder_, 1, size, cell_of_each(*this, column));
    count_last_as_copy();
    return column;
  }
}  // namespace sluice::detail
