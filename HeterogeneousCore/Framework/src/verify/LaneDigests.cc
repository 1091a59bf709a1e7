#include "HeterogeneousCore/Framework/src/verify/LaneDigests.h"

#include <cmath>
#include <cstring>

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
    std::uint64_t hash_of(std::span<std::byte const> bytes, ColumnType type, std::uint64_t hash) {
      visit_type(type, [&]<class T>(std::type_identity<T>) {
        if constexpr (std::is_arithmetic_v<T>) {
          for (std::size_t byte = 0; byte < bytes.size(); byte += sizeof(T)) {
            std::uint64_t bits = 0;
            std::memcpy(&bits, &bytes[byte], sizeof(T));
            if constexpr (std::floating_point<T>) {
              if (std::isnan(*reinterpret_cast<T const*>(&bytes[byte]))) bits = UINT64_MAX;
            }
            hash ^= bits;
            hash = next_random(hash);
          }
        }
      });
      return hash;
    }
  }  // namespace

  bool LaneDigests::download() {
    columns_.clear();
    if (batch_.stage() == 0) differs_.assign(batch_.size(), false);
    auto const& module = *batch_.current().module->object;
    if (kind_of(module) != "producer") return false;
    auto& store = batch_.store;
    bool const is_apart = batch_.recorder.stream().device().backend() == Backend::cuda;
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
        if (!part.empty()) digests_[event] = static_cast<Digest>(hash_of(part, type, digests_[event])) | 1;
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
