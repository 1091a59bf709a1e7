#include "HeterogeneousCore/Framework/src/graph/CommandLineFiles.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "HeterogeneousCore/Framework/interface/FolderWriter.h"
#include "HeterogeneousCore/Framework/src/config/ApplySettings.h"
#include "HeterogeneousCore/Table/interface/FileFormat.h"
#include "HeterogeneousCore/Utilities/interface/Paths.h"
#include "HeterogeneousCore/Utilities/interface/Publication.h"

namespace sluice::detail {
  namespace {
    namespace fs = std::filesystem;

    std::string text_of(ParameterState const& path) {
      auto const texts = path.texts();
      return texts.empty() ? "" : texts.front();
    }

    FolderWriter const* as_folder_writer(GraphModule const& module) {
      return dynamic_cast<FolderWriter const*>(module.object.get());
    }

    bool takes_folder(std::string const& output, std::vector<GraphModule> const& modules) {
      if (std::ranges::count_if(modules, path_parameter) > 1) return true;
      if (std::ranges::any_of(modules, as_folder_writer)) return false;
      // A folder that is named like a table is a dataset, which the writer makes itself.
      if (output.ends_with('/') && find_table_format(output.substr(0, output.size() - 1))) return false;
      std::error_code missing;
      return output.ends_with('/') || (output != "-" && fs::is_directory(output, missing));
    }

    void check_folder(std::string const& folder, std::ptrdiff_t writers) {
      auto const need = writers > 1 ? fmt::format("the pipeline has {} writers, so -o needs a folder", writers)
                                    : std::string("-o names a folder");
      if (folder.empty() || folder == "-") throw ConfigError("{}, not '{}'", need, folder);
      std::error_code missing;
      fs::path existing = folder;
      while (existing.has_relative_path() && !fs::exists(existing, missing)) existing = existing.parent_path();
      if (!existing.empty() && !fs::is_directory(existing, missing)) {
        throw ConfigError("{}, but '{}' is a file", need, existing.string());
      }
      if (existing != folder && find_table_format(folder)) {
        throw ConfigError("{}, but '{}' looks like a file; end it in '/' if it is meant as a folder", need, folder);
      }
    }

    /// None if the configured path is no text, which `apply_settings` then refuses.
    std::optional<fs::path> name_in_folder(GraphModule const& writer, Section const& section) {
      fs::path path = text_of(*path_parameter(writer));
      if (auto const given = section.settings.find("path"); given != section.settings.end()) {
        auto const* const text = std::get_if<std::string>(&given->second.value);
        if (!text && !given->second.typed) return std::nullopt;
        path = text ? *text : given->second.typed.value_or("");
      }
      bool const is_stream = path == "-" || path.parent_path() == "/dev" || path.parent_path() == "/dev/fd";
      auto name = path.filename();
      if (!is_stream && !name.empty() && name != "." && name != "..") return name;
      if (writer.name.find('/') != std::string::npos) {
        throw ConfigError("{}: module '{}' needs a path, since its own name cannot be that of a file", writer.origin,
                          writer.name);
      }
      auto const* const of_folders = as_folder_writer(writer);
      return fmt::format("{}{}", writer.name, of_folders ? of_folders->extension() : ".csv");
    }

    std::optional<std::pair<dev_t, ino_t>> identity(std::string const& path) {
      struct stat status{};
      if ((path == "-" ? ::fstat(STDOUT_FILENO, &status) : ::stat(path.c_str(), &status)) != 0) return std::nullopt;
      return std::pair(status.st_dev, status.st_ino);
    }

    /// Who writes where. A file that exists is known by its inode, and any other by its path.
    class Destinations {
     public:
      /// Returns the earlier writer of the same destination, if there is one.
      std::optional<std::string> claim(std::string const& path, std::string const& writer) {
        auto const [by_path, is_new_path] = by_path_.try_emplace(path == "-" ? fs::path(path) : resolved(path), writer);
        if (!is_new_path) return by_path->second;
        auto const file = identity(path);
        if (!file) return std::nullopt;
        auto const [by_inode, is_new_inode] = by_inode_.try_emplace(*file, writer);
        return is_new_inode ? std::nullopt : std::optional(by_inode->second);
      }

     private:
      std::map<fs::path, std::string> by_path_;
      std::map<std::pair<dev_t, ino_t>, std::string> by_inode_;
    };
  }  // namespace

  ParameterState const* path_parameter(GraphModule const& module) {
    return kind_of(*module.object) == "writer" ? find_parameter(*module.object, "path") : nullptr;
  }

  void set_inputs(std::vector<std::string> const& inputs, GraphModule const& source, Section& section) {
    if (!find_parameter(*source.object, "files")) {
      throw ConfigError("input files were given, but the source, a {}, reads none", source.type);
    }
    section.settings["files"] = make_setting(inputs, "INPUT");
  }

  void set_output(std::string const& output, std::vector<GraphModule> const& modules, std::vector<Section>& sections) {
    auto const writers = std::ranges::count_if(modules, path_parameter);
    if (writers == 0) throw ConfigError("-o needs a writer with a path, but the pipeline has none");
    bool const is_folder = takes_folder(output, modules);
    if (is_folder) check_folder(output, writers);
    for (std::size_t i = 0; i < modules.size(); ++i) {
      if (!path_parameter(modules[i])) continue;
      if (!is_folder) {
        sections[i].settings["path"] = make_setting(output, "-o");
      } else if (auto const name = name_in_folder(modules[i], sections[i])) {
        sections[i].settings["path"] = make_setting(output / *name, "-o");
      }
    }
  }

  void require_distinct_outputs(std::vector<GraphModule> const& modules, bool with_defaults) {
    Destinations destinations;
    for (auto const& module : modules) {
      auto const* const parameter = path_parameter(module);
      auto const path = parameter && (with_defaults || parameter->given) ? text_of(*parameter) : "";
      if (path.empty() || path == "/dev/null") continue;
      if (auto const writer = destinations.claim(path, module.name)) {
        throw ConfigError("{} and module '{}' both write to {}; give each a path with a name of its own{}",
                          parameter->origin, *writer, path == "-" ? "standard output" : fmt::format("'{}'", path),
                          path == "-" ? ", or name a folder with -o" : "");
      }
    }
  }

  void make_output_folder(Configuration const& configuration, Graph const& graph) {
    if (configuration.output && takes_folder(*configuration.output, graph.modules)) make_folders(*configuration.output);
  }
}  // namespace sluice::detail
