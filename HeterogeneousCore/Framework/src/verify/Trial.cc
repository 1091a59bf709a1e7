#include "HeterogeneousCore/Framework/src/verify/Trial.h"

#include <algorithm>

#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::detail {
  namespace {
    constexpr int events_to_earn_trust = 2;
  }  // namespace

  void Trial::open(std::size_t stage, std::string const& module) {
    if (is_watched()) stages_.emplace_back().name = module;
    if (stage >= stages_.size() || stages_[stage].name != module)
      throw Error("module '{}' has another place in the pipeline than when it was watched", module);
  }

  void Trial::close(std::uint64_t events, ExactSums const& sums) {
    if (is_watched()) {
      events_ = events;
      sums_ = sums;
      return;
    }
    // Sums that come after another mistake differ because of that.
    if (!findings().empty()) return;
    for (auto const& [name, words] : sums) {
      if (sums_[name] == words) continue;
      auto const owner = std::ranges::find(stages_, name.substr(0, name.find('.')), &OfStage::name);
      add_difference(owner == stages_.end() ? stages_.size() - 1 : owner - stages_.begin(), events_,
                     fmt::format("accumulator '{}'", name));
    }
  }

  void Trial::add(std::size_t stage, std::uint64_t place, Finding finding) {
    std::scoped_lock const lock(mutex_);
    auto& own = stages_[stage];
    finding.module = own.name;
    if (finding.kind == Finding::Kind::state) own.events_without_state = INT32_MIN;
    auto const [known, is_new] =
        own.findings.try_emplace({finding.kind, finding.kernel, finding.file, finding.line}, place, finding);
    if (place < known->second.first) known->second = {place, std::move(finding)};
  }

  void Trial::suspect(std::size_t stage, Site const& site, Suspect reason) {
    std::scoped_lock const lock(mutex_);
    stages_[stage].suspects.emplace(reason, site);
  }

  void Trial::note_native_call(std::size_t stage) {
    std::scoped_lock const lock(mutex_);
    stages_[stage].makes_native_calls = true;
  }

  void Trial::note_unwatched_kernel(std::size_t stage) {
    std::scoped_lock const lock(mutex_);
    stages_[stage].has_unwatched_kernels = true;
  }

  std::vector<std::string> Trial::modules_with_unwatched_kernels() const {
    std::vector<std::string> names;
    for (auto const& stage : stages_) {
      if (stage.has_unwatched_kernels) names.push_back(stage.name);
    }
    return names;
  }

  void Trial::keep_digests(std::size_t stage, std::uint64_t first_place, std::span<Digest const> digests) {
    std::scoped_lock const lock(mutex_);
    auto& kept = stages_[stage].digests;
    kept.resize(std::max(kept.size(), first_place + digests.size()));
    std::ranges::copy(digests, kept.begin() + static_cast<std::ptrdiff_t>(first_place));
  }

  Digest Trial::reference(std::size_t stage, std::uint64_t place) const {
    return place < stages_[stage].digests.size() ? stages_[stage].digests[place] : 0;
  }

  void Trial::add_difference(std::size_t stage, std::uint64_t place, std::string event) {
    Finding finding{
        way_.kind, "", "", std::move(event), "", 0, fmt::format("its results differ {}: {}", way_.name, way_.cause)};
    {
      std::scoped_lock const lock(mutex_);
      auto& own = stages_[stage];
      // An earlier finding explains it.
      if (own.differs_in ? *own.differs_in != way_.name : !own.findings.empty()) return;
      if (own.makes_native_calls && way_.allows_native_calls_to_differ) return;
      own.differs_in = way_.name;
      for (auto const& [reason, site] : own.suspects) {
        if (reason != Suspect::last_write && way_.kind != Finding::Kind::order) continue;
        auto const source = site.stack.users_line();
        // Sluice's algorithms use atomics in ways that no result shows.
        if (reason != Suspect::last_write && source.is_launch) continue;
        std::tie(finding.kernel, finding.file, finding.line) = std::tie(site.kernel, source.file, source.line);
        break;
      }
    }
    add(stage, place, std::move(finding));
  }

  std::unique_lock<std::mutex> Trial::lock_unless_trusted(std::size_t stage) {
    auto& own = stages_[stage];
    if (own.events_without_state > events_to_earn_trust) return {};
    std::unique_lock lock(own.serial);
    if (own.events_without_state >= 0) ++own.events_without_state;
    return lock;
  }

  std::vector<Finding> Trial::findings() const {
    std::vector<Finding> all;
    for (auto const& stage : stages_) {
      std::vector<std::pair<std::uint64_t, Finding>> own;
      own.reserve(stage.findings.size());
      for (auto const& [line, found] : stage.findings) own.push_back(found);
      // What else a module with state does wrong depends on which event came before.
      auto const is_state = [](auto const& found) { return found.second.kind == Finding::Kind::state; };
      if (std::ranges::any_of(own, is_state)) std::erase_if(own, std::not_fn(is_state));
      std::ranges::stable_sort(own, {}, [](auto const& found) { return std::pair(found.first, found.second.line); });
      for (auto& found : own) all.push_back(std::move(found.second));
    }
    return all;
  }
}  // namespace sluice::detail
