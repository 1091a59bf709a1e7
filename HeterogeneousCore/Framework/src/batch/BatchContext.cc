#include "HeterogeneousCore/Framework/interface/BatchContext.h"

#include "HeterogeneousCore/Device/interface/detail/DeviceImpl.h"
#include "HeterogeneousCore/Framework/interface/Source.h"
#include "HeterogeneousCore/Framework/interface/Writer.h"
#include "HeterogeneousCore/Framework/src/batch/LaneContext.h"

namespace sluice {
  BatchContext::BatchContext(detail::LaneContext& lane, Index first, Index end)
      : Launcher(&lane.batch.recorder), lane_(&lane), first_(first), end_(end) {
    lane.batch.begin_section();
  }

  detail::ProductStore& BatchContext::store() const { return lane_->batch.store; }

  Index BatchContext::in_lane(Index event) const {
    if (event < 0 || event >= size()) throw Error("a batch of {} events has no event {}", size(), event);
    return first_ + event;
  }

  void BatchContext::require_kind(std::string_view kind, std::string_view call) const {
    if (lane_->batch.current().module->object->module_kind != kind) throw Error("only a {} may call `{}`", kind, call);
  }

  ScopedContext& BatchContext::context(Index event) { return lane_->contexts.at(in_lane(event)); }

  bool BatchContext::has(Index event) const { return lane_->batch.is_present(in_lane(event)); }

  EventId BatchContext::event(Index event) const { return store().ids()[in_lane(event)]; }

  // Not inline, for the same reason as that of `ScopedContext`.
  void BatchContext::reject(Index event) { lane_->batch.verdicts.add(in_lane(event), nullptr); }

  void BatchContext::fail(Index event, std::string_view cause) { lane_->batch.fail(in_lane(event), cause); }

  void BatchContext::set_first_number(std::uint64_t number) {
    require_kind("source", "set_first_number");
    store().ids().numbers.reset(number);
  }

  void BatchContext::identify(Index event, EventId const& id) {
    require_kind("source", "identify");
    store().ids().set(in_lane(event), id);
  }

  void BatchContext::identify(std::span<EventRange const> ranges) {
    require_kind("source", "identify");
    Index next = 0;
    for (auto const& range : ranges) {
      if (range.count < 0 || range.count > size() - next) throw Error("a batch of {} events is given more", size());
      store().ids().set(std::exchange(next, next + range.count), range);
    }
    if (next < size()) throw Error("a batch of {} events is given only {}", size(), next);
  }

  std::pair<Claim const*, Index> BatchContext::origin() const {
    return {lane_->batch.claim().claim.get(), lane_->batch.first() + first_};
  }

  void BatchContext::fill_each(std::function<void(Index, SourceContext&)> const& fill) {
    require_kind("source", "fill_each");
    auto& batch = lane_->batch;
    SourceContext ctx(store(), recorder().stream(), batch.job.execution.seed, batch.current().random_key);
    batch.for_each_event([&](Index event) {
      recorder().begin_event(event);
      ctx.select(event);
      try {
        fill(event, ctx);
      } catch (...) {
        batch.fail_by_exception(event);
      }
    });
    batch.begin_section();
  }

  std::string& BatchContext::bytes() {
    require_kind("writer", "bytes");
    return lane_->batch.results.own_bytes(lane_->batch.stage(), first_);
  }

  void BatchContext::format_each(Formatter format) {
    require_kind("writer", "format_each");
    lane_->formatters.push_back({first_, end_, std::move(format)});
  }

  void BatchContext::each(std::function<void(ScopedContext&)> const& step) {
    lane_->contexts.step(first_, end_, [&](ScopedContext& ctx) { step(ctx); });
    lane_->batch.begin_section();
  }

  Stream const& BatchContext::stream() {
    recorder().issue();
    lane_->batch.begin_section();
    return recorder().stream();
  }

  void BatchContext::call_now(std::function<void(cudaStream_t)> const& call) {
    if (!device().capabilities().has_cuda_streams) {
      wait();
      return call(nullptr);
    }
    stream().submit()->native({call, {}});
  }

  void BatchContext::wait() { stream().wait(); }

  void Claim::fill(Index, SourceContext&) const { throw Error("a claim overrides `fill` or `fill_batch`"); }

  void Claim::fill_batch(Index first, BatchContext& batch) const {
    batch.fill_each([&](Index event, SourceContext& ctx) { fill(first + event, ctx); });
  }

  void Writer::format(ScopedContext const&, std::string&) const {
    throw Error("a writer overrides `format` or `format_batch`");
  }

  void Writer::format_batch(BatchContext& batch) const {
    batch.format_each([this](ScopedContext const& ctx, std::string& bytes) { format(ctx, bytes); });
  }
}  // namespace sluice
