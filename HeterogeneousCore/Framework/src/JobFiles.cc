#include "HeterogeneousCore/Framework/src/JobFiles.h"

#include "HeterogeneousCore/Framework/src/ApplySettings.h"
#include "HeterogeneousCore/Utilities/interface/InputFile.h"
#include "HeterogeneousCore/Utilities/interface/OutputFile.h"

namespace sluice::detail {
  namespace {
    std::vector<Paths> named_files(Pipeline const& pipeline, bool written) {
      std::vector<Paths> files;
      for (auto const number : pipeline.order) {
        auto const& module = *pipeline.modules[number].object;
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

  Paths written_files(Pipeline const& pipeline) {
    Paths all;
    for (auto const& files : named_files(pipeline, true)) all.insert(all.end(), files.begin(), files.end());
    return all;
  }

  std::vector<Paths> read_files(Pipeline const& pipeline) { return named_files(pipeline, false); }

  void require_outputs_apart_from_inputs(Pipeline const& pipeline) {
    auto const inputs = read_files(pipeline);
    for (auto const& output : written_files(pipeline)) {
      for (auto const& files : inputs) {
        for (auto const& input : files) require_not_input(output, input);
      }
    }
  }

  InputWatch::InputWatch(Pipeline const& pipeline) {
    auto const* const files = find_parameter(*pipeline.modules.front().object, "files");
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
