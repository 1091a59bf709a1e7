#include "HeterogeneousCore/Framework/interface/Harness.h"

#include <algorithm>

#include "HeterogeneousCore/Framework/interface/Pipeline.h"
#include "HeterogeneousCore/Framework/interface/detail/Registry.h"

namespace sluice {
  std::string Harness::next_name(std::string const& key) {
    if (inputs_.size() == 0) inputs_.add();
    auto& names = references_[key];
    auto name = key + std::string(names.size(), '\'');
    names.push_back("source." + name);
    return name;
  }

  bool Harness::run(Backend backend, std::uint64_t run, std::uint64_t event) {
    using namespace detail;
    outputs_.clear();
    if (inputs_.size() == 0) inputs_.add();
    inputs_.events_.front().id = {.run = run, .number = event};
    auto const module = object_ ? object_ : std::shared_ptr<Module>(find_module_type(type_, "").make());

    Job job;
    job.set("backend", name_of(backend)).set("threads", 1).set("debug", true);
    job.start_inputs();
    for (auto const& product : inputs_.products_) job.inputs_.push_back({product.name, product.type});
    auto const keys = job.add("tested", module);
    job.section("tested").settings.insert(parameters_.settings.begin(), parameters_.settings.end());
    for (auto const& [key, names] : references_) {
      bool const is_list =
          std::ranges::any_of(module->lists, [&key](auto const* list) { return list->reads.key == key; });
      is_list ? keys.set(key, names) : keys.set(key, names.back());
    }

    if (kind_of(*module) != "producer") return Pipeline(job).run(inputs_).events == 1;
    job.start_outputs().set("only_if", "tested");
    for (auto const* const output : module->outputs) {
      if (output->type.form == ProductType::Form::object && output->side == Side::device && !output->type.to_host)
        continue;
      job.keep({output->name, std::make_shared<ProductType const>(output->type)}, "tested." + output->name);
    }
    outputs_ = Pipeline(job).run(inputs_).outputs;
    return outputs_.size() == 1;
  }

  Events const& Harness::outputs(std::string const& name) const {
    if (outputs_.size() == 1) return outputs_;
    throw Error("there is no output '{}': the module has not run, or has rejected the event", name);
  }
}  // namespace sluice
