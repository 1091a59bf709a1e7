#include "HeterogeneousCore/Jit/src/analysis/Steps.h"

#include <algorithm>
#include <ranges>

namespace sluice::detail {
  namespace {
    // It bounds the recursion of all that walks a chain.
    constexpr std::size_t most_links = 2000;

    bool needs_whole_events(AnalysisStep const& step) {
      return !step.can_run_alone || (step.condition && step.condition->needs_whole_events()) ||
             std::ranges::any_of(step.definitions, [](auto const& one) { return one.expression.needs_whole_events(); });
    }

    bool names_collection(std::string const& reference) {
      return reference.find('.') != std::string::npos && !reference.ends_with(".table");
    }

    Chain appended(Link link) { return std::make_shared<Link>(std::move(link)); }
  }  // namespace

  std::string origin_of(FusionGraph::Member const& member) {
    return fmt::format("{}: module '{}'", member.origin, member.name);
  }

  std::vector<std::string> references_of(Module const& module) {
    std::vector<std::string> all;
    for (auto const* const input : module.inputs) {
      for (auto const& item : input->reads.texts()) all.push_back(item.substr(item.find('=') + 1));
    }
    return all;
  }

  Steps::Steps(FusionGraph const& graph, bool source_has_events) : source_has_events_(source_has_events) {
    for (auto const& member : graph.members) {
      auto const* const own = dynamic_cast<AnalysisStep const*>(member.object);
      if (!own) continue;
      places_[member.name] = steps_.size();
      steps_.push_back({&member, own, member.object->inputs.at(0)->reads.texts().at(0)});
    }
    for (auto& step : steps_) step.parent = find(step.input);
    // Only a fused step has collections to read.
    for (auto const& member : graph.members) {
      for (auto const& reference : references_of(*member.object)) {
        if (auto* const step = find(reference); step && names_collection(reference)) step->must_fuse = true;
      }
    }
    for (auto& step : steps_) settle(step);
  }

  Steps::Step* Steps::find(std::string const& reference) {
    auto const place = places_.find(reference.substr(0, reference.find('.')));
    return place == places_.end() ? nullptr : &steps_[place->second];
  }

  Chain Steps::chain_for(Step const& step, std::string const& reference) {
    if (!names_collection(reference)) return step.chain;
    return appended({.kind = Link::Kind::collection,
                     .before = step.chain,
                     .name = with_underscores(reference.substr(reference.find('.') + 1))});
  }

  void Steps::settle(Step& last) {
    std::vector<Step*> way;
    for (auto* step = &last; step && !step->is_settled; step = step->parent) {
      if (way.size() > steps_.size()) {
        // The order of the modules refuses a cycle among those that run alone.
        if (std::ranges::none_of(way, [](Step const* own) { return needs_whole_events(*own->own); })) return;
        throw ConfigError("{}: its inputs form a cycle", origin_of(*step->member));
      }
      way.push_back(step);
    }
    for (auto* const step : std::views::reverse(way)) {
      step->is_settled = true;
      step->must_fuse |= needs_whole_events(*step->own) || (step->parent && step->parent->must_fuse);
      step->start = step->parent ? step->parent->start : step->input;
      if (!step->must_fuse) continue;
      std::vector taken{step};
      if (source_has_events_ && is_plain_source(step->start)) {
        while (taken.back()->parent && !taken.back()->parent->is_fused) taken.push_back(taken.back()->parent);
      }
      for (auto* const own : std::views::reverse(taken)) link(*own);
    }
  }

  void Steps::link(Step& step) {
    using Kind = Link::Kind;
    auto const* const own = step.own;
    auto const* const parent = step.parent && step.parent->is_fused ? step.parent : nullptr;
    if (parent && parent->own->filling)
      throw ConfigError("{} reads '{}', which makes no product", origin_of(*step.member), step.input);
    step.is_fused = true;
    step.start = parent ? parent->start : step.input;
    if (parent) step.gates = parent->gates;
    std::ranges::copy(step.member->only_if->texts(), std::back_inserter(step.gates));
    auto chain = appended({Kind::step, parent ? chain_for(*parent, step.input) : nullptr, own});
    auto const variation = !own->varies ? "" : own->varies->empty() ? step.member->name : *own->varies;
    for (auto const& [name, expression] : own->definitions)
      chain = appended({Kind::definition, chain, own, &expression, with_underscores(name),
                        name.find('.') != std::string::npos, variation});
    if (own->condition) chain = appended({Kind::condition, chain, own, &*own->condition});
    std::size_t length = 0;
    for (auto const* link = chain.get(); link; link = link->before.get()) ++length;
    if (length > most_links)
      throw ConfigError("{}: a chain has at most {} modules, columns and conditions together", origin_of(*step.member),
                        most_links);
    step.chain = std::move(chain);
  }
}  // namespace sluice::detail
