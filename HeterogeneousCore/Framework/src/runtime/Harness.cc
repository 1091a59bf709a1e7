#include "HeterogeneousCore/Framework/interface/Harness.h"

#include <algorithm>

#include "HeterogeneousCore/Framework/interface/Pipeline.h"
#include "HeterogeneousCore/Framework/interface/detail/Registry.h"
#include "HeterogeneousCore/Framework/interface/detail/Verify.h"

namespace sluice {
  std::string Harness::next_name(std::string const& key) {
    if (inputs_.size() == 0) inputs_.add();
    auto& names = references_[key];
    auto name = key + std::string(names.size(), '\'');
    names.push_back("source." + name);
    return name;
  }

  Job Harness::job_for(std::shared_ptr<Module> const& module, std::uint64_t run, std::uint64_t event) {
    using namespace detail;
    if (inputs_.size() == 0) inputs_.add();
    inputs_.events_.front().id = {.run = run, .number = event};

    Job job;
    job.set("threads", 1);
    job.start_inputs();
    for (auto const& product : inputs_.products_) job.inputs_.push_back({product.name, product.type});
    auto const keys = object_ ? job.add("tested", module) : job.add("tested", type_);
    job.section("tested").settings.insert(parameters_.settings.begin(), parameters_.settings.end());
    for (auto const& [key, names] : references_) {
      bool const is_list =
          std::ranges::any_of(module->lists, [&key](auto const* list) { return list->reads.key == key; });
      is_list ? keys.set(key, names) : keys.set(key, names.back());
    }

    if (kind_of(*module) != "producer") return job;
    job.start_outputs().set("only_if", "tested");
    for (auto const* const output : module->outputs) {
      if (output->type.form == ProductType::Form::object && output->side == Side::device && !output->type.to_host)
        continue;
      job.keep({output->name, std::make_shared<ProductType const>(output->type)}, "tested." + output->name);
    }
    return job;
  }

  bool Harness::run(Backend backend, std::uint64_t run, std::uint64_t event) {
    outputs_.clear();
    auto const module = object_ ? object_ : std::shared_ptr<Module>(detail::find_module_type(type_, "").make());
    auto job = job_for(module, run, event);
    job.set("backend", name_of(backend)).set("debug", true);
    if (detail::kind_of(*module) != "producer") return Pipeline(job).run(inputs_).events == 1;
    outputs_ = Pipeline(job).run(inputs_).outputs;
    return outputs_.size() == 1;
  }

  std::vector<Finding> Harness::verify(std::uint64_t run, std::uint64_t event) {
    if (object_) throw Error("only a module of a plugin has a watched build; give the harness the name of its type");
    auto job = job_for(std::shared_ptr<Module>(detail::find_module_type(type_, "").make()), run, event);
    auto const run_once = [&](detail::Configuration const& configuration) {
      job.configuration_ = configuration;
      Pipeline(job).run(inputs_);
    };
    return detail::verify(detail::Configuration(job.configuration_), run_once).findings;
  }

  Events const& Harness::outputs(std::string const& name) const {
    if (outputs_.size() == 1) return outputs_;
    throw Error("there is no output '{}': the module has not run, or has rejected the event", name);
  }
}  // namespace sluice
