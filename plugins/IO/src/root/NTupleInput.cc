#include <arrow/type.h>

#include "plugins/IO/src/root/Pages.h"
#include "plugins/IO/src/root/RootInput.h"

namespace sluice::io::root {
  namespace {
    class NTupleInput final : public RootInput {
     public:
      NTupleInput(std::string const& path, nlohmann::json place, nlohmann::json const& summary)
          : RootInput(path, std::move(place), summary),
            clusters_(summary["clusters"].get<std::vector<std::int64_t>>()),
            columns_(schema->num_fields()) {
        for (int field = 0; field < schema->num_fields(); ++field) {
          auto const& direct = summary["columns"][field]["direct"];
          if (direct.contains("index")) columns_[field].index = declare(field, direct["index"]);
          if (direct.contains("values")) columns_[field].values = declare(field, direct["values"]);
        }
      }

     private:
      /// A list has both. A field that counts the items of a list has only the index.
      struct Columns {
        PagedColumn index;
        PagedColumn values;
      };

      PagedColumn declare(int field, nlohmann::json const& column) {
        static std::map<std::string, PageEncoding> const encodings{{"plain", PageEncoding::plain},
                                                                   {"split", PageEncoding::split},
                                                                   {"zigzag", PageEncoding::zigzag},
                                                                   {"delta", PageEncoding::delta}};
        add_source(field, column["source"]);
        return {&source(column["source"]), column["bits"], encodings.at(column["encoding"])};
      }

      Decoder decoder(std::int64_t begin, std::int64_t end) const override {
        // The members of a collection share its index.
        return [this, rows = end - begin, entries = cluster_ranges(clusters_, begin, end),
                indices = std::map<Source const*, PagedLists>()](int field) mutable {
          auto const& [index, values] = columns_[field];
          auto const& type = schema->field(field)->type();
          NumberShape const shape(*type);
          if (!index.pages) return number_array(type, rows, nullptr, read_numbers(storage, values, shape, entries));
          auto& lists = indices[index.pages];
          if (!lists.offsets) lists = read_lists(storage, index, entries);
          if (!values.pages) return number_array(type, rows, nullptr, lengths_of(lists, shape));
          return number_array(type, rows, lists.offsets, read_numbers(storage, values, shape, lists.items));
        };
      }

      std::vector<std::int64_t> clusters_;  ///< The first entry of each, and then the number of entries.
      std::vector<Columns> columns_;        ///< Of each field.
    };
  }  // namespace

  std::unique_ptr<ArrayFile> open_ntuple(std::string const& path, nlohmann::json place, nlohmann::json const& summary) {
    return std::make_unique<NTupleInput>(path, std::move(place), summary);
  }
}  // namespace sluice::io::root
