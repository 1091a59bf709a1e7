#include "HeterogeneousCore/Framework/interface/Job.h"

#include <algorithm>
#include <boost/core/demangle.hpp>
#include <ranges>

#include "HeterogeneousCore/Framework/src/sources/MemoryIo.h"
#include "HeterogeneousCore/Utilities/interface/Suggest.h"

namespace sluice {
  namespace {
    constexpr char const* origin = "the program";
  }  // namespace

  Job::Job() : configuration_(detail::Configuration::from_text("", origin)) {}

  Job::Job(std::filesystem::path const& configuration)
      : configuration_(detail::Configuration::from_file(configuration)) {}

  Job::Keys Job::add(std::string const& name, std::string const& type) {
    auto& modules = configuration_.modules;
    if (name == "source" ? configuration_.source.settings.contains("type")
                         : std::ranges::count(modules, name, &detail::Section::name) > 0) {
      throw ConfigError("the job already has a module '{}'", name);
    }
    if (name != "source") modules.push_back({name, origin, {}});
    return keys(name).set("type", type);
  }

  Job::Keys Job::add_object(std::string const& name, std::shared_ptr<Module> module) {
    if (!module) throw ConfigError("the module '{}' is a null pointer", name);
    auto const& object = *module;
    auto added = add(name, boost::core::demangle(typeid(object).name()));
    section(name).object = std::move(module);
    return added;
  }

  Job::Keys Job::keys(std::string const& module) { return {this, section(module).name}; }

  detail::Section& Job::section(std::string const& module) {
    if (module == "source") return configuration_.source;
    // From the end, since it is most often the one that has just been added.
    auto latest_first = std::views::reverse(configuration_.modules);
    auto const found = std::ranges::find(latest_first, module, &detail::Section::name);
    if (found != latest_first.end()) return *found;
    std::vector<std::string> known(configuration_.modules.size());
    std::ranges::transform(configuration_.modules, known.begin(), &detail::Section::name);
    throw ConfigError("the job has no module '{}'{}", module, suggest(module, known));
  }

  void Job::start_inputs() {
    if (std::exchange(has_inputs_, true)) return;
    configuration_.source = {"source", origin, {}};
    add("source", "Events");
  }

  Job::Keys Job::start_outputs() {
    auto added = has_outputs_ ? keys("outputs") : add("outputs", "Events");
    has_outputs_ = true;
    return added;
  }

  Job::Keys Job::keep(detail::MemoryPort port, std::string const& product) {
    auto added = start_outputs().set(detail::MemoryWriter::key_of(outputs_.size()), product);
    outputs_.push_back(std::move(port));
    return added;
  }

  Job::Keys Job::keep_checked(detail::MemoryPort const& port) {
    if (std::ranges::count(port.type->columns, ColumnType::text, &Column::type) > 0) {
      throw ConfigError("the output '{}' has a column of text, whose cells would not outlast the job", port.name);
    }
    return keep(port, port.name);
  }
}  // namespace sluice
