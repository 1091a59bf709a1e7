#include "plugins/IO/src/root/RootFiles.h"

#include <arrow/buffer.h>
#include <arrow/type.h>

#include "plugins/IO/src/root/RootInput.h"
#include "plugins/IO/src/root/RootOutput.h"
#include "plugins/IO/src/root/Uproot.h"

namespace sluice::io {
  std::unique_ptr<ArrayFile> open_root(std::string const& path, std::string const& tree) {
    auto const place = root::place_of(path, tree);
    auto const summary = root::ask_reader({{"do", "open"}, {"in", place}});
    return (summary["class"] == "TTree" ? root::open_tree : root::open_ntuple)(path, place, summary);
  }

  std::vector<std::string> root_trees(std::string const& path) {
    return root::ask_reader({{"do", "list"}, {"in", root::place_of(path, "")}})["trees"];
  }

  std::unique_ptr<GroupEncoder> write_root(std::shared_ptr<arrow::Schema> const& schema, int file,
                                           std::string const& tree, std::string const& root_class) {
    if (schema->num_fields() == 0) throw Error("a ROOT file needs at least one column");
    return (root_class == "TTree" ? root::write_tree : root::write_ntuple)(*schema, file, tree);
  }

  void write_histograms(int file, std::string const& tables, std::string const& record) {
    Uproot uproot(file);
    uproot.send({{"do", "write histograms"}, {"record", record}}, {std::make_shared<arrow::Buffer>(tables)});
    uproot.receive();
  }
}  // namespace sluice::io
