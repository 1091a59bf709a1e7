#include "HeterogeneousCore/Framework/src/CommandLineFiles.h"

#include <algorithm>

#include "HeterogeneousCore/Framework/src/ApplySettings.h"

namespace sluice::detail {
  void set_inputs(std::vector<std::string> const& inputs, PipelineModule const& source, Section& section) {
    if (!find_parameter(*source.object, "files")) {
      throw ConfigError("input files were given, but the source, a {}, reads none", source.type);
    }
    section.settings["files"] = make_setting(inputs, "INPUT");
  }

  void set_output(std::string const& output, std::vector<PipelineModule> const& modules,
                  std::vector<Section>& sections) {
    auto const takes_path = [](PipelineModule const& module) {
      return kind_of(*module.object) == "writer" && find_parameter(*module.object, "path");
    };
    if (auto const count = std::ranges::count_if(modules, takes_path); count != 1) {
      throw ConfigError("-o needs exactly one writer with a path, but the pipeline has {}{}", count,
                        count > 1 ? "; use --set modules.NAME.path=FILE for each" : "");
    }
    sections[std::ranges::find_if(modules, takes_path) - modules.begin()].settings["path"] = {output, std::nullopt,
                                                                                              "-o"};
  }
}  // namespace sluice::detail
