#include "HeterogeneousCore/Framework/src/batch/LaneWatch.h"

#include "HeterogeneousCore/Framework/src/batch/ProductColumns.h"

namespace sluice::detail {
  LaneWatch::LaneWatch(Batch& batch, Trial& trial)
      : batch_(batch), trial_(trial), watcher_(batch.recorder.stream().device(), *this) {
    batch_.recorder.watch(&watcher_);
  }

  LaneWatch::~LaneWatch() { batch_.recorder.watch(nullptr); }

  void LaneWatch::begin_stage() {
    // The watcher goes past the stream, which may have been told to wait for conditions.
    batch_.recorder.stream().wait();
    auto const& stage = batch_.current();
    auto const& module = *stage.module->object;
    std::array<Segment, 2> state{};
    if (kind_of(module) == "producer" && !stage.is_serial) {
      auto const [known, is_new] = variables_.try_emplace(&module);
      if (is_new) known->second = variables_beside(&typeid(module));
      auto const* const whole = dynamic_cast<void const*>(&module);
      auto const object = reinterpret_cast<std::uintptr_t>(whole);
      state = {{{object, object + module.object_bytes}, known->second}};
    }
    watcher_.begin_module(batch_.stage(), state);
    native_calls_ = batch_.recorder.native_calls();
    // A source may fill its outputs in any way.
    outputs_listed_.assign(batch_.size(), batch_.stage() == 0 || stage.condition ? SIZE_MAX : 0);
    if (stage.condition) return;
    for (auto const* const input : module.inputs) {
      if (input->side == Side::host) continue;
      batch_.for_each_event([&](Index event) { add_regions(*input, event, Region::Role::input); });
    }
  }

  void LaneWatch::run_module(Index event, std::function<void()> const& call) {
    auto const lock = trial_.lock_unless_trusted(batch_.stage());
    Watcher::Scope const scope(&watcher_, event);
    call();
  }

  void LaneWatch::add_regions(Port const& port, Index event, Region::Role role) {
    auto& store = batch_.store;
    for_each_column(store, port, event, [&](ProductColumn const& column) {
      auto const size = store.extent(port.product, event);
      bool const is_input = role == Region::Role::input;
      if (!is_input && !store.arena(column.slot).holds(column.data)) return;
      // An output's size may have yet to be counted.
      auto const shape = column.cells.shape;
      Index const rows = is_input && shape == ColumnShape::rows ? resolve(size) : size.capacity();
      auto const links = shape == ColumnShape::links ? store.links(port.product, event).largest() : 0;
      auto* const region =
          watcher_.memory.add({column.data, column.cells.bytes * cell_count(shape, rows, links), role, event});
      if (!region) return;
      region->product = port.name;
      if (column.column) region->column = column.column->name;
      if (!is_input) region->poison();
    });
  }

  void LaneWatch::list_outputs(Index event) {
    if (event == all_events) {
      for (Index each = 0; each < std::ssize(outputs_listed_); ++each) list_outputs(each);
      return;
    }
    if (event >= std::ssize(outputs_listed_) || outputs_listed_[event] == SIZE_MAX) return;
    auto const& outputs = batch_.current().module->object->outputs;
    std::size_t const made = std::ranges::count_if(
        outputs, [&](auto const* output) { return batch_.store.is_made(output->product, event); });
    if (std::exchange(outputs_listed_[event], made) == made) return;
    for (auto const* const output : outputs) {
      if (output->side == Side::device) add_regions(*output, event, Region::Role::output);
    }
  }

  void LaneWatch::check_written(OutputPort const& output, Index event) {
    auto& store = batch_.store;
    for_each_column(store, output, event, [&](ProductColumn const& column) {
      auto* const region = watcher_.memory.find(reinterpret_cast<std::uintptr_t>(column.data));
      if (!region || region->role != Region::Role::output) return;
      auto const size = store.extent(output.product, event);
      for (auto const part :
           used_bytes(column, resolve(size), size.capacity(), store.links(output.product, event).largest())) {
        for (std::size_t byte = 0; byte < part.size(); byte += column.cells.bytes) {
          if (!region->is_unwritten(reinterpret_cast<std::uintptr_t>(&part[byte]), column.cells.bytes)) continue;
          auto const* const site = region->first_writer ? region->first_writer : watcher_.latest_writer();
          return report(Finding::Kind::unwritten, site ? *site : Site{"", CallStack(nullptr)}, event,
                        fmt::format("nothing has written row {} of {}", byte / column.cells.bytes, describe(*region)));
        }
      }
    });
  }

  void LaneWatch::end_stage() {
    list_outputs(all_events);
    for (auto const* const output : batch_.current().module->object->outputs) {
      batch_.for_each_event([&](Index event) { check_written(*output, event); });
    }
    if (auto const* const site = watcher_.latest_writer()) suspect(*site, Suspect::last_write);
    if (batch_.recorder.native_calls() != native_calls_) trial_.note_native_call(batch_.stage());
    // Until the next module, there are only the framework's own copies.
    watcher_.begin_module(batch_.stage(), {});
    outputs_listed_.clear();
  }

  void LaneWatch::report(Finding::Kind kind, Site const& site, Index event, std::string message) {
    if (watcher_.has_stopped() || kind == Finding::Kind::state) trial_.is_unsafe_unwatched = true;
    auto const source = site.stack.users_line();
    Index const blamed = std::max(event, 0);
    trial_.add(batch_.stage(), batch_.place_of(blamed),
               {kind, "", site.kernel, (event == all_events ? "the batch from " : "") + batch_.describe_event(blamed),
                source.file, source.line, std::move(message)});
  }

  void LaneWatch::note_unwatched(KernelInfo const& kernel) {
    // The kernels of expressions are Sluice's own too.
    if (kernel.name || !unwatched_.emplace(batch_.stage(), &kernel).second) return;
    if (!is_sluices_own(&kernel)) trial_.note_unwatched_kernel(batch_.stage());
  }

  void LaneWatch::suspect(Site const& site, Suspect reason) { trial_.suspect(batch_.stage(), site, reason); }
}  // namespace sluice::detail
