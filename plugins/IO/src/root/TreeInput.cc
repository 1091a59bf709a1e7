#include <arrow/array/data.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>

#include <optional>

#include "plugins/IO/src/root/Baskets.h"
#include "plugins/IO/src/root/RootInput.h"

namespace sluice::io::root {
  namespace {
    class TreeInput final : public RootInput {
     public:
      TreeInput(std::string const& path, nlohmann::json place, nlohmann::json const& summary)
          : RootInput(path, std::move(place), summary), leaves_(schema->num_fields()) {
        auto const& columns = summary["columns"];
        for (int field = 0; field < schema->num_fields(); ++field) {
          auto const& direct = columns[field]["direct"];
          if (direct.is_null()) continue;
          auto& leaf = leaves_[field];
          leaf = {
              direct["source"], direct.value("counter", -1), {direct["header"], direct["stride"], direct["offset"]}};
          add_source(field, leaf.branch);
          if (leaf.counter >= 0) add_source(field, columns[leaf.counter]["direct"]["source"]);
        }
      }

     private:
      struct Leaf {
        int branch;
        int counter;  ///< A field, or -1.
        LeafLayout layout;
      };

      Decoder decoder(std::int64_t begin, std::int64_t end) const override {
        // The leaves of a leaf list are adjacent fields, and share their baskets.
        return [=, this, branch = -1, baskets = std::optional<Baskets>()](int field) mutable {
          auto const& leaf = leaves_[field];
          if (!baskets || branch != leaf.branch) baskets.emplace(storage, source(branch = leaf.branch), begin, end);
          Baskets::ReadCounts counts;
          if (leaf.counter >= 0 && arrow::is_integer(schema->field(leaf.counter)->type()->id())) {
            counts = [&](std::int64_t first, std::int64_t last) { return read_counts(leaf.counter, first, last); };
          }
          return baskets->decode(schema->field(field)->type(), leaf.layout, counts);
        };
      }

      std::vector<std::int64_t> read_counts(int field, std::int64_t begin, std::int64_t end) const {
        auto const& type = schema->field(field)->type();
        auto const& leaf = leaves_[field];
        auto const array = Baskets(storage, source(leaf.branch), begin, end).decode(type, leaf.layout, nullptr);
        std::vector<std::int64_t> counts;
        with_width(type->byte_width(),
                   [&]<class T>(T) { counts.assign(array->GetValues<T>(1), array->GetValues<T>(1) + array->length); });
        return counts;
      }

      std::vector<Leaf> leaves_;  ///< Of each field.
    };
  }  // namespace

  std::unique_ptr<ArrayFile> open_tree(std::string const& path, nlohmann::json place, nlohmann::json const& summary) {
    return std::make_unique<TreeInput>(path, std::move(place), summary);
  }
}  // namespace sluice::io::root
