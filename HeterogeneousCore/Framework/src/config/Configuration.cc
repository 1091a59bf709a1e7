#include "HeterogeneousCore/Framework/interface/detail/Configuration.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>
#include <set>

#include "HeterogeneousCore/Framework/src/config/ConfigurationText.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "HeterogeneousCore/Utilities/interface/Suggest.h"

namespace sluice::detail {
  namespace {
    namespace fs = std::filesystem;

    constexpr std::size_t most_mebibytes = 16;
    constexpr std::size_t most_includes = 1000;
    constexpr std::size_t deepest_include = 32;

    /// A pipe or a descriptor has no folder of the user's, so its paths start from the working directory.
    fs::path folder_of(fs::path const& path) {
      auto const folder = path.parent_path();
      return folder == "/dev" || folder == "/dev/fd" || folder == "/proc/self/fd" ? fs::path() : folder;
    }

    std::pair<std::string_view, std::string_view> split_at_dot(std::string_view text) {
      auto const dot = text.find('.');
      return {text.substr(0, dot), dot == std::string_view::npos ? "" : text.substr(dot + 1)};
    }

    void set_in_table(Setting& outer, std::string_view key, Setting value) {
      if (!std::holds_alternative<Setting::Table>(outer.value)) outer = {Setting::Table(), std::nullopt, value.origin};
      auto& [keys, values] = std::get<Setting::Table>(outer.value);
      if (auto const found = std::ranges::find(keys, key); found != keys.end()) {
        values[found - keys.begin()] = std::move(value);
      } else {
        keys.emplace_back(key);
        values.push_back(std::move(value));
      }
    }

    std::string const* type_of(Section const& section) {
      auto const type = section.settings.find("type");
      return type == section.settings.end() ? nullptr : std::get_if<std::string>(&type->second.value);
    }

    void override_keys(Section& earlier, Section later) {
      auto const* const old_type = type_of(earlier);
      auto const* const new_type = type_of(later);
      // The keys of one type mean nothing to another.
      if (old_type && new_type && *old_type != *new_type) earlier.settings.clear();
      if (!earlier.settings.empty()) later.origin = earlier.origin;
      later.settings.merge(earlier.settings);
      earlier = std::move(later);
    }

    /// Lays each file over those that it includes.
    class Reader {
     public:
      explicit Reader(std::string const& name) {
        result_.job = {"job", name, {}};
        result_.source = {"source", name, {}};
      }

      /// `context` starts a message about the file itself.
      void add_file(fs::path const& path, std::string const& context) {
        std::error_code unnamed;  // A pipe, which nothing can include.
        auto const identity = fs::canonical(path, unnamed);
        refuse_cycle(identity, path, context);
        // Read again, a shared base would undo what an earlier file has set over it.
        if (!unnamed && !seen_.insert(identity).second) return;
        open_files_.push_back({identity, path});
        add({read(path, context), path, folder_of(path)});
        open_files_.pop_back();
      }

      void add(ConfigurationText text) {
        for (auto const& include : text.includes) follow(include);
        if (text.job) override_keys(result_.job, std::move(*text.job));
        if (text.source) override_keys(result_.source, std::move(*text.source));
        for (auto& module : text.modules) {
          auto const [place, is_new] = module_places_.try_emplace(module.name, result_.modules.size());
          if (is_new) result_.modules.emplace_back();
          override_keys(result_.modules[place->second], std::move(module));
        }
      }

      Configuration take() { return std::move(result_); }

     private:
      struct OpenFile {
        fs::path identity;
        std::string name;
      };

      void follow(ConfigurationText::Include const& include) {
        if (result_.included_files.size() == most_includes) {
          throw ConfigError("{}: a configuration may have at most {} includes in all", include.origin, most_includes);
        }
        if (open_files_.size() > deepest_include) {
          throw ConfigError("{}: includes may be nested at most {} deep", include.origin, deepest_include);
        }
        // Opening a pipe could wait for ever.
        if (std::error_code missing; fs::is_other(include.path, missing)) {
          throw ConfigError("{}: cannot include '{}': it is not a plain file", include.origin, include.path.string());
        }
        result_.included_files.push_back(include.path);
        add_file(include.path, include.origin + ": ");
      }

      void refuse_cycle(fs::path const& identity, std::string const& name, std::string const& context) const {
        auto file = std::ranges::find(open_files_, identity, &OpenFile::identity);
        if (identity.empty() || file == open_files_.end()) return;
        std::string chain;
        for (; file != open_files_.end(); ++file) chain += fmt::format("'{}' includes ", file->name);
        throw ConfigError("{}the includes form a cycle: {}'{}'", context, chain, name);
      }

      std::string read(std::string const& path, std::string const& context) {
        std::ifstream file(path, std::ios::binary);
        if (!file) throw ConfigError("{}cannot read the configuration '{}': {}", context, path, std::strerror(errno));
        if (fs::is_directory(path)) throw ConfigError("{}the configuration '{}' is a folder", context, path);
        std::string text;
        for (std::array<char, 4096> piece{}; file && text.size() <= bytes_left_;) {
          text.append(piece.data(), file.read(piece.data(), piece.size()).gcount());
        }
        if (file.bad()) throw ConfigError("{}cannot read the configuration '{}' to its end", context, path);
        if (text.size() > bytes_left_) {
          throw ConfigError("{}'{}' is too large: a configuration may have {} MiB, with all that it includes", context,
                            path, most_mebibytes);
        }
        bytes_left_ -= text.size();
        if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
          throw ConfigError("{}'{}' is UTF-16, but TOML must be UTF-8; save it again as that", context, path);
        }
        return text;
      }

      Configuration result_;
      std::map<std::string, std::size_t> module_places_;
      std::vector<OpenFile> open_files_;
      std::set<fs::path> seen_;
      std::size_t bytes_left_ = most_mebibytes << 20;
    };
  }  // namespace

  Configuration Configuration::from_file(std::string const& path) {
    Reader reader(path);
    reader.add_file(path, "");
    auto configuration = reader.take();
    configuration.file = path;
    return configuration;
  }

  Configuration Configuration::from_text(std::string_view text, std::string const& name) {
    Reader reader(name);
    reader.add({text, name, {}});
    return reader.take();
  }

  void Configuration::set(std::string_view key, std::string_view value, std::string const& origin) {
    auto [table, name] = split_at_dot(key);
    Section* section = table == "job" ? &job : table == "source" ? &source : nullptr;
    if (table == "modules") {
      std::string_view module;
      std::tie(module, name) = split_at_dot(name);
      auto found = std::ranges::find(modules, module, &Section::name);
      if (found == modules.end() && name == "type") found = modules.insert(found, {std::string(module), origin, {}});
      if (found == modules.end()) {
        std::vector<std::string> known(modules.size());
        std::ranges::transform(modules, known.begin(), &Section::name);
        throw ConfigError("{}: there is no module '{}'{}", origin, module, suggest(module, known));
      }
      section = &*found;
    }
    if (!section || name.empty()) {
      throw ConfigError("{}: '{}' is not a key; one looks like job.KEY, source.KEY or modules.NAME.KEY", origin, key);
    }
    if (auto const [outer, inner] = split_at_dot(name); inner.empty()) {
      section->settings.insert_or_assign(std::string(name), typed_setting(value, origin));
    } else {
      set_in_table(section->settings[std::string(outer)], inner, typed_setting(value, origin));
    }
  }
}  // namespace sluice::detail
