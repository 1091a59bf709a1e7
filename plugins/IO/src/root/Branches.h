#pragma once

#include <arrow/type_fwd.h>

#include <string>
#include <vector>

namespace sluice::io::root {
  /// A branch of a TTree that is written.
  struct Branch {
    std::string name;
    std::string column;                     ///< The path of what it holds, for errors. Empty for a counter of our own.
    std::vector<int> route;                 ///< The column's place, and then that of the member in each record.
    std::shared_ptr<arrow::DataType> type;  ///< A number, a flag or text.
    std::vector<int> shape;                 ///< The sizes of its arrays.
    int counter = -1;                       ///< The earlier branch that has the lengths of its lists.
    bool is_counter = false;
  };

  /// Lays out a plain schema as NanoAOD does. Throws if a TTree cannot hold a column, or if names clash.
  std::vector<Branch> branches_of(arrow::Schema const& schema);
}  // namespace sluice::io::root
