#include "plugins/IO/src/events/PartitionedCsv.h"

#include "HeterogeneousCore/Table/interface/ComparedColumn.h"
#include "plugins/IO/src/columnar/Convert.h"
#include "plugins/IO/src/files/Partitions.h"

namespace sluice::io {
  namespace {
    /// Outlives the cutter, as its stretches do.
    struct CsvPartition {
      std::string path;
      std::vector<PartitionKey> keys;
      CutRules rules;

      PartitionKey const* key_of(std::string const& column) const {
        auto const compared = ComparedColumn::named(column);
        auto const found = std::ranges::find(keys, compared ? compared->original : column, &PartitionKey::name);
        return found == keys.end() ? nullptr : &*found;
      }

      void convert(PartitionKey const& key, ColumnType type, void* into, Block& block) const {
        auto const text = block.keep(key.text.value_or(""));
        if (auto const fault = convert_cells({ColumnType::text, &text}, 0, 1, type, Conversion::parsing, into, block))
          throw Error("{}: the key {} of its folder: {}", path, excerpt(key.name), fault->cause);
      }

      void add_keys_to(Block& block) const {
        if (!block.layout) return;
        for (std::size_t column = 0; column < block.columns.size(); ++column) {
          auto const* const key = key_of(rules.schema[column].name);
          if (!key || block.layout->fields[column]) continue;
          auto const type = rules.schema[column].type;
          auto* const value = block.allocate(size_of(type));
          auto* const cells = block.allocate(block.rows * size_of(type));
          convert(*key, type, value, block);
          repeat_cells(value, type, std::array{0, static_cast<Index>(block.rows)}, cells);
          block.columns[column] = cells;
        }
        if (auto const* const run = key_of(std::string(run_column)); run && !block.layout->run_field)
          convert(*run, ColumnType::uint64, &block.implied_run.emplace(), block);
        if (auto const* const event = key_of(std::string(event_column)); event && !block.layout->event_field)
          convert(*event, ColumnType::uint64, &block.implied_event.emplace(), block);
      }
    };

    class PartitionedCsv final : public FileCutter {
     public:
      PartitionedCsv(FileSlice const& slice, CutRules const& rules, std::shared_ptr<InputFile> opened)
          : partition_(std::make_shared<CsvPartition>(slice.path, partition_keys(slice.path), rules)) {
        for (auto& column : partition_->rules.schema) {
          if (partition_->key_of(column.name)) column.fallback = 0;
        }
        cutter_ = cut_csv(slice, partition_->rules, std::move(opened));
      }

      std::optional<Stretch> next() override {
        auto stretch = cutter_->next();
        if (!stretch) return stretch;
        stretch->parse = [parse = std::move(stretch->parse), partition = partition_] {
          auto block = std::const_pointer_cast<Block>(parse());  // Nothing else has it yet.
          partition->add_keys_to(*block);
          return block;
        };
        return stretch;
      }

     private:
      std::shared_ptr<CsvPartition> partition_;
      std::unique_ptr<FileCutter> cutter_;
    };
  }  // namespace

  std::unique_ptr<FileCutter> cut_partitioned_csv(FileSlice const& slice, CutRules const& rules,
                                                  std::shared_ptr<InputFile> opened) {
    return std::make_unique<PartitionedCsv>(slice, rules, std::move(opened));
  }
}  // namespace sluice::io
