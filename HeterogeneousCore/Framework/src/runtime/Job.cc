#include "HeterogeneousCore/Framework/interface/Job.h"

#include <algorithm>
#include <boost/core/demangle.hpp>
#include <ranges>

#include "HeterogeneousCore/Framework/interface/detail/RunJob.h"
#include "HeterogeneousCore/Utilities/interface/Suggest.h"

namespace sluice {
  namespace {
    constexpr char const* origin = "the program";
    constexpr std::size_t most_failures_kept = 1000;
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

  Job::Result Job::run() const {
    std::vector<std::string> skipped;
    detail::JobObserver observer;
    observer.on_skip = [&](std::string const& failure) {
      if (skipped.size() < most_failures_kept) skipped.push_back(failure);
    };
    auto const report = detail::run_job(configuration_, observer);
    return {report.events, report.events_skipped, std::move(skipped), report.seconds};
  }
}  // namespace sluice
