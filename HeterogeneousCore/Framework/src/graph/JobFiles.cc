#include "HeterogeneousCore/Framework/src/graph/JobFiles.h"

#include "HeterogeneousCore/Framework/src/config/ApplySettings.h"
#include "HeterogeneousCore/Utilities/interface/InputFile.h"
#include "HeterogeneousCore/Utilities/interface/OutputFile.h"

namespace sluice::detail {
  namespace {
    std::vector<Paths> named_files(Graph const& graph, bool written) {
      std::vector<Paths> files;
      for (auto const number : graph.modules_in_use()) {
        auto const& module = *graph.modules[number].object;
        for (auto const* const parameter : module.parameters) {
          bool const is_output = parameter->key == "path" && kind_of(module) == "writer";
          if (!parameter->names_files() || is_output != written) continue;
          auto const names = parameter->texts();
          files.emplace_back(names.begin(), names.end());
        }
      }
      return files;
    }
  }  // namespace

  Paths written_files(Graph const& graph) {
    Paths all;
    for (auto const& files : named_files(graph, true)) all.insert(all.end(), files.begin(), files.end());
    return all;
  }

  std::vector<Paths> read_files(Graph const& graph) { return named_files(graph, false); }

  void require_outputs_apart_from_inputs(Graph const& graph) {
    auto const inputs = read_files(graph);
    for (auto const& output : written_files(graph)) {
      for (auto const& files : inputs) {
        for (auto const& input : files) require_not_input(output, input);
      }
    }
  }

  InputWatch::InputWatch(Graph const& graph) {
    auto const* const files = find_parameter(*graph.modules.front().object, "files");
    for (auto const& file : files ? files->texts() : std::vector<std::string>()) {
      // Pipes, and files that have yet to be made, cannot be watched.
      if (auto const stamp = stamp_of(file); stamp.bytes > 0 || stamp.is_folder) files_.emplace_back(file, stamp);
    }
  }

  void InputWatch::require_unchanged() const {
    for (auto const& [file, before] : files_) {
      auto const now = stamp_of(file);
      // An open file outlasts its name, but the chunks of a store that has gone would read as empty.
      if (now != before && (now != FileStamp() || before.is_folder)) throw_changed_input(input_name(file));
    }
  }
}  // namespace sluice::detail
