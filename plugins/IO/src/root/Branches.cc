#include "plugins/IO/src/root/Branches.h"

#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/key_value_metadata.h>

#include <map>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "plugins/IO/src/root/RootOutput.h"

namespace sluice::io::root {
  namespace {
    struct CountedBranch {
      Branch branch;
      std::string counter;
    };

    /// Adds a branch for each number or text in a field. `outer` describes the way to the field.
    void collect_branches(arrow::Field const& field, CountedBranch outer, std::vector<CountedBranch>& found) {
      auto& [branch, counter] = outer;
      auto const& type = field.type();
      bool const is_repeated = !counter.empty() || !branch.shape.empty();
      auto const refuse = [&](char const* what) {
        throw Error("column '{}' has {}, which are not written to a TTree; set root_class to RNTuple",
                    outer.branch.column, what);
      };
      if (type->id() == arrow::Type::STRUCT) {
        for (int i = 0; i < type->num_fields(); ++i) {
          auto member = outer;
          member.branch.column += "." + type->field(i)->name();
          member.branch.route.push_back(i);
          collect_branches(*type->field(i), std::move(member), found);
        }
      } else if (type->id() == arrow::Type::LARGE_LIST) {
        if (is_repeated) refuse("lists of lists");
        auto const named = field.metadata() ? field.metadata()->Get(counter_key).ValueOr("") : "";
        counter = named.empty() ? std::string("n") + stored_name(branch.column) : stored_name(named);
        collect_branches(*type->field(0), std::move(outer), found);
      } else if (type->id() == arrow::Type::FIXED_SIZE_LIST) {
        branch.shape.push_back(static_cast<arrow::FixedSizeListType const&>(*type).list_size());
        collect_branches(*type->field(0), std::move(outer), found);
      } else {
        if (is_repeated && arrow::is_base_binary_like(type->id())) refuse("lists of text");
        branch.name = stored_name(branch.column);
        branch.type = type;
        found.push_back(std::move(outer));
      }
    }

    /// The branch that counts `list`, which is the table's column of that name if there is one.
    Branch counter_branch(CountedBranch const& list, CountedBranch const* column) {
      Branch counter{list.counter, "", {}, arrow::int32(), {}};
      if (column) {
        counter = column->branch;
        if (!arrow::is_integer(counter.type->id()) || !counter.shape.empty() || !column->counter.empty()) {
          throw Error(
              "column '{}' is not one integer for each entry, but has the name of the counter of '{}'; rename one",
              counter.column, list.branch.column);
        }
        // ROOT's readers take a counter for 32 bits.
        if (counter.type->id() != arrow::Type::UINT32) counter.type = arrow::int32();
      }
      counter.is_counter = true;
      return counter;
    }
  }  // namespace

  std::vector<Branch> branches_of(arrow::Schema const& schema) {
    std::vector<CountedBranch> found;
    for (int i = 0; i < schema.num_fields(); ++i) {
      collect_branches(*schema.field(i), {{"", schema.field(i)->name(), {i}, nullptr, {}}, ""}, found);
    }
    std::map<std::string, CountedBranch const*> by_name;
    for (auto const& each : found) {
      if (auto const [other, is_new] = by_name.emplace(each.branch.name, &each); !is_new) {
        throw Error("columns '{}' and '{}' would both be the branch '{}'; rename one", other->second->branch.column,
                    each.branch.column, each.branch.name);
      }
    }
    std::vector<Branch> branches;
    std::map<std::string, int> places;
    auto const place_of_branch = [&](Branch const& branch) {
      auto const [place, is_new] = places.emplace(branch.name, static_cast<int>(branches.size()));
      if (is_new) branches.push_back(branch);
      return place->second;
    };
    for (auto& each : found) {
      if (!each.counter.empty()) {
        auto const column = by_name.find(each.counter);
        auto const counter = counter_branch(each, column == by_name.end() ? nullptr : column->second);
        each.branch.counter = place_of_branch(counter);
        branches[each.branch.counter] = counter;
      }
      place_of_branch(each.branch);
    }
    return branches;
  }
}  // namespace sluice::io::root
