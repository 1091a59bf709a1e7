#pragma once

#include <coroutine>
#include <exception>
#include <string>
#include <type_traits>
#include <vector>

#include "HeterogeneousCore/Framework/interface/Accumulator.h"
#include "HeterogeneousCore/Framework/interface/LaneLocal.h"
#include "HeterogeneousCore/Framework/interface/detail/ProductAccess.h"
#include "HeterogeneousCore/Kernel/interface/Random.h"
#include "HeterogeneousCore/Launch/interface/Launcher.h"
#include "HeterogeneousCore/Table/interface/Table.h"

namespace sluice {
  namespace detail {
    class Batch;
    class EventContexts;
    struct ModulePromise;

    /// What a module that is a coroutine leaves behind when it returns to the framework.
    struct Suspension {
      std::coroutine_handle<> waiting;
      std::exception_ptr thrown;
      Recorder const* recorder = nullptr;
      std::uint64_t commands_when_suspended = 0;

      std::uint64_t commands() const {
        return recorder->counts().launches_recorded + recorder->counts().copies_recorded;
      }
    };

    /// Suspends the module until its batch's commands have run, and then gives `Result`.
    /// It suspends on `cpu` too, so that a module behaves alike on all back ends.
    template <class Result, class T>
    class [[nodiscard("the values arrive only through co_await")]] Arrival {
     public:
      Arrival(Suspension* suspension, View<T const> values) : suspension_(suspension), values_(values) {}

      bool await_ready() const { return false; }
      void await_suspend(std::coroutine_handle<ModulePromise> module) const;

      Result await_resume() const {
        if constexpr (std::is_same_v<Result, T>) {
          return values_[0];
        } else {
          return values_;
        }
      }

     private:
      Suspension* suspension_;
      View<T const> values_;
    };
  }  // namespace detail

  /// A module's access to one event. The framework owns it: the device is selected, commands are ordered after the
  /// inputs, and the outputs are ready for later modules when this one ends.
  class SLUICE_API ScopedContext final : public Launcher, public detail::EventAccess {
   public:
    ScopedContext(detail::Batch& batch, Index event);

    using EventAccess::get;

    /// Throws if the joined products differ in size. The table lasts until the module ends.
    Table get(JoinedInput const& input) const;

    /// Calls `use` with the column as a `DeviceSpan<T const>`, where `T` is the type of its cells.
    template <class Use>
    void visit(ColumnInput const& input, Use use) const {
      visit_type(input.type.columns.front().type, [&]<class T>(std::type_identity<T>) {
        if constexpr (std::is_arithmetic_v<T>) use(detail::Access<T[], Side::device>::get(*store_, input, event_));
      });
    }

    /// The same for the column in that place.
    template <class Use>
    void visit(ColumnsInput const& input, std::size_t place, Use use) const {
      visit_type(input.type.columns.at(place).type, [&]<class T>(std::type_identity<T>) {
        if constexpr (std::is_arithmetic_v<T>) {
          auto const cells = store_->cells(input.slots[place], input.product, event_, sizeof(T));
          use(DeviceSpan<T const>::at(cells, store_->extent(input.product, event_)));
        }
      });
    }

    /// A handle for launches; for a `HostAccumulator`, the view itself.
    template <class Tally, Side Where>
    auto get(detail::DeclaredAccumulator<Tally, Where> const& accumulator) {
      return accumulator.access(words_of(accumulator));
    }

    /// This lane's object. A native call may capture it by reference.
    template <class T>
    T& get(LaneLocal<T> const& local) {
      return *static_cast<T*>(object_of(local));
    }

    /// Uninitialised device memory that lasts as long as the product, for one whose type has a `to_device`.
    /// A size on the device belongs in such memory too, since the module's scratch memory goes when it ends.
    template <class Element, detail::HasToDevice T, Side Where>
    DeviceSpan<Element> allocate(detail::DeclaredOutput<T, Where> const& output, Index size) {
      static_assert(std::is_trivially_copyable_v<Element>, "the elements must be trivially copyable");
      auto const bytes = checked_size(size) * sizeof(Element);
      return DeviceSpan<Element>(static_cast<Element*>(store_->arena(output.slots[0]).take(bytes, alignof(Element))),
                                 size);
    }

    /// For a source that has chosen the device: `make`, as if the output had been declared there.
    template <class T, class... Args>
    auto make_on_device(HostOutput<T> const& output, Args&&... args) {
      return detail::Access<T, Side::device>::make(*store_, output, event_, std::forward<Args>(args)...);
    }

    /// The same for a writer's `get`.
    template <class T>
    decltype(auto) get_on_device(HostInput<T> const& input) const {
      return detail::Access<T, Side::device>::get(*store_, input, event_);
    }

    /// Its place in a `BatchContext`.
    Index index() const { return one_event("it calls index()"); }

    /// A generator whose numbers depend only on the job's seed, the event's file, run and number, and the module's
    /// name. A file counts by its place among the inputs.
    Random random() const;

    /// The modules that need this one are skipped for this event, and its outputs need not be made.
    void reject();

    /// Rejects the event unless `flag` is true when the commands given so far have run. The module does not wait; the
    /// modules that need it share one wait for the whole batch.
    void keep_if(DeviceScalar<bool const> const& flag);

    /// `co_await` gives a view of a copy on the host, which lasts until the module ends.
    /// No thread blocks, and all events of a batch share one wait.
    template <class T, class Value = std::remove_const_t<T>>
    detail::Arrival<View<Value const>, Value> read(DeviceSpan<T> const& from) {
      return {&suspension_, download<Value>(from)};
    }

    /// `co_await` gives the value.
    template <class T, class Value = std::remove_const_t<T>>
    detail::Arrival<Value, Value> read(DeviceScalar<T> const& from) {
      return {&suspension_, download<Value>(from)};
    }

   private:
    friend class detail::EventContexts;
    friend struct detail::ModulePromise;

    template <class T>
    View<T const> download(DeviceSpan<T const> const& from) {
      return recorder().needs_event("it reads a result with co_await") ? View<T const>()
                                                                       : detail::download<T>(recorder(), from);
    }

    detail::CellAddress words_of(detail::AccumulatorPort const& accumulator);
    void* object_of(detail::LaneLocalMaker const& local);

    detail::Batch* batch_;
    detail::Suspension suspension_;
    mutable std::vector<void const*> joined_columns_;
    mutable std::vector<std::shared_ptr<void>> flattened_;  ///< Joined scalars and links, with a cell for each row.
  };

  namespace detail {
    /// Lets `produce` and `consume` be coroutines while they still return `void`.
    struct ModulePromise {
      template <class Self>
      ModulePromise(Self const&, ScopedContext& ctx) : suspension(&ctx.suspension_) {}

      /// Frames are carved from the batch's own memory, and go with it. Unless it is inlined, g++ warns of a mismatch.
      template <class Self>
      [[gnu::always_inline]] static void* operator new(std::size_t bytes, Self const&, ScopedContext& ctx) {
        return ctx.recorder().staging(bytes, alignof(std::max_align_t));
      }
      static void operator delete(void*) noexcept {}

      void get_return_object() const {}
      std::suspend_never initial_suspend() const noexcept { return {}; }
      std::suspend_never final_suspend() const noexcept { return {}; }
      void return_void() const {}
      void unhandled_exception() const { suspension->thrown = std::current_exception(); }

      Suspension* suspension;
    };

    [[noreturn]] SLUICE_API void throw_nested_await();

    template <class Result, class T>
    void Arrival<Result, T>::await_suspend(std::coroutine_handle<ModulePromise> module) const {
      if (suspension_->waiting) throw_nested_await();
      suspension_->waiting = module;
      suspension_->commands_when_suspended = suspension_->commands();
    }
  }  // namespace detail
}  // namespace sluice

// g++ names the module as a reference, and nvcc as a pointer.
template <class Self>
  requires std::is_base_of_v<sluice::detail::PortOwner, std::remove_pointer_t<std::remove_reference_t<Self>>>
struct std::coroutine_traits<void, Self, sluice::ScopedContext&> {
  using promise_type = sluice::detail::ModulePromise;
};
