#pragma once

#include <map>
#include <memory>
#include <string>

#include "HeterogeneousCore/Framework/interface/Job.h"
#include "HeterogeneousCore/Launch/interface/Finding.h"

namespace sluice {
  /// Runs one producer or consumer on one event, for a unit test. Inputs and outputs are given on the host.
  class SLUICE_API Harness {
   public:
    /// For a registered type, of the program or of a plugin.
    explicit Harness(std::string type) : type_(std::move(type)) {}

    /// For the test's own object, whose accumulators it can read afterwards. It can be run once.
    template <std::derived_from<Module> Type>
    explicit Harness(std::shared_ptr<Type> module) : object_(detail::note_run_hooks(std::move(module))) {}

    /// Sets a parameter.
    template <class T>
    Harness& set(std::string const& key, T const& value) {
      parameters_.set(key, value);
      return *this;
    }

    /// Makes the input of that key, as `make` does on the host. For a list, make one after another.
    template <class T, class... Args>
    auto make(std::string const& key, Args&&... args) {
      return inputs_.make<T>(next_name(key), std::forward<Args>(args)...);
    }

    /// Returns false if the module rejected the event. Throws what a job would. Views are checked, as with `--debug`.
    bool run(Backend backend, std::uint64_t run = 0, std::uint64_t event = 0);

    /// Does for these inputs what `sluice verify` does, and returns the findings. The type must be a plugin's.
    std::vector<Finding> verify(std::uint64_t run = 0, std::uint64_t event = 0);

    /// The output of that name, as `get` gives it on the host. It lasts until the next run.
    template <class T>
    decltype(auto) get(std::string const& name) const {
      return outputs(name).get<T>(name, 0);
    }

   private:
    Job job_for(std::shared_ptr<Module> const& module, std::uint64_t run, std::uint64_t event);
    std::string next_name(std::string const& key);
    Events const& outputs(std::string const& name) const;

    std::string type_;
    std::shared_ptr<Module> object_;
    detail::Section parameters_{"", "the test", {}};
    std::map<std::string, std::vector<std::string>> references_;  ///< By key, the products that were made for it.
    Events inputs_;
    Events outputs_;
  };
}  // namespace sluice
