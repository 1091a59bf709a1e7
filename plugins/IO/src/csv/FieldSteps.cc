#include "plugins/IO/src/csv/FieldSteps.h"

#include <algorithm>
#include <limits>

#include "HeterogeneousCore/Table/interface/ComparedColumn.h"

namespace sluice::io {
  namespace {
    /// One allocation serves all. Each has room for a whole word to be stored at its last cell.
    void allocate_columns(Block& block, Schema const& schema, std::size_t rows) {
      constexpr std::size_t alignment = alignof(std::max_align_t);
      auto const bytes_of = [&](Column const& column) {
        return (rows * size_of(column.type) / alignment + 2) * alignment;
      };
      std::size_t bytes = 0;
      for (auto const& column : schema) bytes += bytes_of(column);
      auto const* next = block.allocate(bytes);
      for (auto const& column : schema) {
        block.columns.push_back(next);
        next += bytes_of(column);
      }
    }

    void choose_shortcut(FieldStep& step) {
      using enum FieldStep::Shortcut;
      if (step.compared_cells != nullptr) {
        step.shortcut = none;
      } else if (step.key != nullptr) {
        step.shortcut = step.cells == nullptr ? key : step.type == ColumnType::text ? text_and_key : none;
      } else if (step.cells != nullptr) {
        visit_type(step.type, [&]<class T>(std::type_identity<T>) {
          if constexpr (std::integral<T>) {
            auto const highest = static_cast<std::uint32_t>(std::min<std::uint64_t>(std::numeric_limits<T>::max(), INT32_MAX));
            step.shortcut = whole;
            step.cell_bytes = sizeof(T);
            step.limits = {highest, std::is_signed_v<T> ? highest + 1 : 0};
          } else {
            step.shortcut = std::same_as<T, float> ? float32 : std::same_as<T, double> ? float64 : text;
          }
        });
      }
    }
  }  // namespace

  std::vector<FieldStep> plan_steps(Block& block, Schema const& schema, std::size_t rows) {
    auto const& layout = *block.layout;
    std::vector<FieldStep> steps(layout.named_fields());
    allocate_columns(block, schema, rows);
    for (std::size_t column = 0; column < schema.size(); ++column) {
      auto const field = layout.fields[column];
      if (!field) continue;
      auto& step = steps[*field];
      auto* const cells = const_cast<char*>(block.columns[column]);
      if (ComparedColumn::named(schema[column].name)) {
        // Text is no float32, so both precisions have the same cells.
        if (step.compared_cells == nullptr) step.compared_cells = reinterpret_cast<double*>(cells);
        block.columns[column] = reinterpret_cast<char*>(step.compared_cells);
      } else {
        step.cells = cells;
        step.type = schema[column].type;
      }
    }
    for (auto const field : layout.untyped_fields) steps[field].is_untyped = true;
    for (auto const& [field, value] : layout.nulls) steps[field].null = &value;
    auto const set_key = [&](std::optional<std::size_t> field, std::uint64_t EventKey::* key, bool may_be_text) {
      if (!field) return;
      steps[*field].key = key;
      steps[*field].key_may_be_text = may_be_text;
    };
    set_key(layout.run_field, &EventKey::run, layout.is_all_text);
    set_key(layout.event_field, &EventKey::event, layout.is_all_text);
    set_key(layout.file_field, &EventKey::file, true);
    set_key(layout.block_field, &EventKey::block, true);
    for (auto& step : steps) {
      step.terminator = layout.separator;
      choose_shortcut(step);
    }
    return steps;
  }
}  // namespace sluice::io
