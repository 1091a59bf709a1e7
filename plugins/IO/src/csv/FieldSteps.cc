#include "plugins/IO/src/csv/FieldSteps.h"

#include "HeterogeneousCore/Table/interface/ComparedColumn.h"
#include "plugins/IO/src/files/Text.h"

namespace sluice::io {
  namespace {
    /// One allocation serves all.
    void allocate_columns(Block& block, Schema const& schema, std::size_t rows) {
      constexpr std::size_t alignment = alignof(std::max_align_t);
      auto const bytes_of = [&](Column const& column) {
        return (rows * size_of(column.type) / alignment + 1) * alignment;
      };
      std::size_t bytes = 0;
      for (auto const& column : schema) bytes += bytes_of(column);
      auto const* next = block.allocate(bytes);
      for (auto const& column : schema) {
        block.columns.push_back(next);
        next += bytes_of(column);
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
    for (std::size_t field = 0; layout.keeps_all && field < steps.size(); ++field) {
      if (steps[field].cells != nullptr || !trimmed(layout.names[field]).empty()) continue;
      steps[field].is_unnamed = true;
      steps[field].cells = block.allocate(rows * sizeof(std::string_view));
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
    return steps;
  }
}  // namespace sluice::io
