#include "HeterogeneousCore/Framework/src/batch/LaneDigests.h"

#include <algorithm>
#include <cmath>

#include "HeterogeneousCore/Kernel/interface/detail/Shuffle.h"

namespace sluice::detail {
  namespace {
    /// None for a struct, whose padding may hold anything.
    std::optional<ColumnType> number_type(ProductColumn const& column) {
      if (column.column) return column.column->type;
      for (auto type = ColumnType::boolean; type != ColumnType::text; type = ColumnType(static_cast<int>(type) + 1)) {
        auto const is_it = [&]<class T>(std::type_identity<T>) { return *column.port.type.identity == typeid(T); };
        if (visit_type(type, is_it)) return type;
      }
      return std::nullopt;
    }

    /// All NaNs count as one, since their sign and payload may differ between back ends.
    template <class T>
    std::span<std::byte const> with_one_nan(std::span<std::byte const> bytes, std::vector<std::byte>& copy) {
      copy.resize(bytes.size());
      auto const* const values = reinterpret_cast<T const*>(bytes.data());
      std::transform(values, values + bytes.size() / sizeof(T), reinterpret_cast<T*>(copy.data()),
                     [](T value) { return std::isnan(value) ? std::numeric_limits<T>::quiet_NaN() : value; });
      return copy;
    }

    Digest extended(Digest digest, std::span<std::byte const> bytes, ColumnType type, std::vector<std::byte>& spare) {
      if (type == ColumnType::float32) bytes = with_one_nan<float>(bytes, spare);
      if (type == ColumnType::float64) bytes = with_one_nan<double>(bytes, spare);
      std::uint64_t state =
          digest ^ std::hash<std::string_view>()({reinterpret_cast<char const*>(bytes.data()), bytes.size()});
      return static_cast<Digest>(next_random(state)) | 1;
    }
  }  // namespace

  bool LaneDigests::download() {
    columns_.clear();
    if (batch_.stage() == 0) differs_.assign(batch_.size(), false);
    auto const& module = *batch_.current().module->object;
    if (kind_of(module) != "producer") return false;
    auto& store = batch_.store;
    bool const is_apart = batch_.recorder.stream().device().capabilities().runs_device_code;
    batch_.begin_section();
    batch_.for_each_event([&](Index event) {
      batch_.recorder.begin_event(event);
      for (auto const* const output : module.outputs) {
        for_each_column(store, *output, event, [&](ProductColumn column) {
          auto const type = number_type(column);
          if (!type) return;
          if (is_apart && output->side == Side::device) {
            auto const bytes = column.cells.total_bytes(store, output->product, event);
            column.data = static_cast<std::byte const*>(
                detail::download(batch_.recorder, column.data, bytes, column.cells.alignment));
          }
          columns_.push_back({event, *type, column});
        });
      }
    });
    return is_apart;
  }

  void LaneDigests::settle() {
    auto& store = batch_.store;
    auto const stage = batch_.stage();
    if (kind_of(*batch_.current().module->object) != "producer") return;
    digests_.assign(batch_.size(), 0);
    batch_.for_each_event([&](Index event) { digests_[event] = 1; });
    for (auto const& [event, type, column] : columns_) {
      int const product = column.port.product;
      // Whether a column without rows has an address depends on the back end.
      for (auto const part : used_bytes(column, store.rows(product, event), store.extent(product, event).capacity(),
                                        store.links(product, event).largest())) {
        if (!part.empty()) digests_[event] = extended(digests_[event], part, type, spare_);
      }
    }
    if (trial_.is_watched()) return trial_.keep_digests(stage, batch_.place_of(0), digests_);
    bool is_first = true;
    for (Index event = 0; event < batch_.status.end(); ++event) {
      if (differs_[event] || !batch_.status.is_alive(event)) continue;
      differs_[event] = digests_[event] != trial_.reference(stage, batch_.place_of(event));
      if (differs_[event] && std::exchange(is_first, false)) {
        trial_.add_difference(stage, batch_.place_of(event), batch_.describe_event(event));
      }
    }
  }
}  // namespace sluice::detail
