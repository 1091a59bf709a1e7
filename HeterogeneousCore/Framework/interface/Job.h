#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "HeterogeneousCore/Framework/interface/Events.h"
#include "HeterogeneousCore/Framework/interface/Module.h"
#include "HeterogeneousCore/Framework/interface/detail/Configuration.h"

namespace sluice {
  namespace detail {
    template <class Type>
    std::shared_ptr<Module> note_run_hooks(std::shared_ptr<Type> module) {
      if (auto* const object = module.get(); object && typeid(*object) == typeid(Type)) {
        object->may_have_run_hooks = !WithoutRunHooks<Type>;
        object->is_reusable = is_reusable_type<Type>();
      }
      return module;
    }

    /// A product that passes between a job and its caller.
    struct MemoryPort {
      std::string name;
      SharedType type;
    };
  }  // namespace detail

  /// The description of a pipeline, which `run` runs once and a `Pipeline` many times. It takes the keys and values of
  /// a configuration, without the TOML.
  class SLUICE_API Job {
   public:
    /// The keys of one module. It lasts as long as its job stays in place.
    class Keys {
     public:
      /// The value is a flag, a number, text, a path, or a range of those. A range of pairs, such as a map, is a table.
      template <class T>
      Keys set(std::string const& key, T const& value) const {
        job_->section(module_).set(key, value);
        return *this;
      }

      template <class T>
      Keys set(std::string const& key, std::initializer_list<T> values) const {
        return set(key, std::vector<T>(values));
      }

     private:
      friend class Job;
      Keys(Job* job, std::string module) : job_(job), module_(std::move(module)) {}

      Job* job_;
      std::string module_;
    };

    /// What a job has done.
    struct Result {
      std::uint64_t events;  ///< With the skipped ones.
      std::uint64_t events_skipped;
      std::vector<std::string> failures;  ///< Of the first 1,000 that were skipped.
      double seconds;
    };

    Job();

    /// Starts from a configuration file. Throws `ConfigError`.
    explicit Job(std::filesystem::path const& configuration);

    /// Sets a key of the table [job].
    template <class T>
    Job& set(std::string const& key, T const& value) {
      configuration_.job.set(key, value);
      return *this;
    }

    template <class T>
    Job& set(std::string const& key, std::initializer_list<T> values) {
      return set(key, std::vector<T>(values));
    }

    /// Adds a module of a registered type; under the name "source", the source. Throws if the name is taken.
    Keys add(std::string const& name, std::string const& type);

    /// Adds the program's own object, whose class need not be registered. It serves one `run` or one `Pipeline`.
    template <std::derived_from<Module> Type>
    Keys add(std::string const& name, std::shared_ptr<Type> module) {
      return add_object(name, detail::note_run_hooks(std::move(module)));
    }

    /// Has each job of a `Pipeline` take its events from the caller, in place of any other source. Each of them has a
    /// product of this name and type, which modules read as "source.NAME".
    template <class T>
    Job& add_input(std::string const& name) {
      start_inputs();
      inputs_.push_back({name, detail::shared_type<T>()});
      return *this;
    }

    /// Has each job of a `Pipeline` give a product back, named as an input would name it: "MODULE" or "MODULE.PRODUCT".
    /// A module named "outputs" collects them; its keys, which this returns, take `only_if`. Text cannot come back.
    template <class T>
    Keys add_output(std::string const& product) {
      return keep_checked({product, detail::shared_type<T>()});
    }

    /// Those of a module that it has. Throws `ConfigError` if there is none.
    Keys keys(std::string const& module);

    /// Throws `ConfigError` before the first event, or `Error` with the failure of the earliest event.
    Result run() const;

   private:
    friend class Harness;
    friend class Pipeline;

    Keys add_object(std::string const& name, std::shared_ptr<Module> module);
    detail::Section& section(std::string const& module);
    void start_inputs();
    Keys start_outputs();
    Keys keep(detail::MemoryPort port, std::string const& product);
    Keys keep_checked(detail::MemoryPort const& port);

    detail::Configuration configuration_;
    bool has_inputs_ = false;
    bool has_outputs_ = false;
    std::vector<detail::MemoryPort> inputs_;
    std::vector<detail::MemoryPort> outputs_;
  };
}  // namespace sluice
