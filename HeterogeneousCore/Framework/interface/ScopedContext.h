#pragma once

#include <coroutine>
#include <exception>
#include <type_traits>
#include <vector>

#include "HeterogeneousCore/Framework/interface/ProductStore.h"
#include "HeterogeneousCore/Launch/interface/Launcher.h"
#include "HeterogeneousCore/Table/interface/Table.h"

namespace sluice {
  namespace detail {
    class ModuleRun;
    struct ModulePromise;

    /// What a module that is a coroutine leaves behind when it returns to the framework.
    struct Suspension {
      std::coroutine_handle<> waiting;
      std::exception_ptr thrown;
      WorkCounts const* counts = nullptr;
      std::uint64_t commands_when_suspended = 0;

      std::uint64_t commands() const { return counts->launches_recorded + counts->copies_recorded; }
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
  class SLUICE_API ScopedContext final : public Launcher {
   public:
    ScopedContext(detail::Recorder& recorder, detail::ProductStore& store, Index event)
        : Launcher(&recorder), store_(&store), event_(event), suspension_{{}, {}, &recorder.counts()} {}

    EventId const& event() const { return store_->id(event_); }

    /// A handle for launches.
    template <class Declared>
    typename Declared::ConstHandle get(Input<Declared> const& input) const {
      return store_->get<typename Declared::ConstHandle>(input, event_, store_->extent(input.product, event_));
    }

    /// A view for the host.
    template <class Declared>
    typename Declared::ConstView get(HostInput<Declared> const& input) const {
      return store_->get<typename Declared::ConstView>(input, event_, store_->rows(input.product, event_));
    }

    /// Throws if the joined products differ in size.
    Table get(JoinedInput const& input) const;

    /// A handle to uninitialised rows. A size on the device is read when the module ends.
    template <class Declared>
    typename Declared::Handle make(Output<Declared> const& output, Extent size) {
      return store_->make<typename Declared::Handle>(output, event_, size);
    }

    /// A view of uninitialised rows on the host.
    template <class Declared>
    typename Declared::View make(HostOutput<Declared> const& output, Index size) {
      return store_->make<typename Declared::View>(output, event_, size);
    }

    /// `co_await` gives a view of a copy on the host, which lasts until the module ends.
    /// No thread blocks, and all events of a batch share one wait.
    template <class T, class Value = std::remove_const_t<T>>
    detail::Arrival<View<Value const>, Value> read(DeviceSpan<T> const& from) {
      return {&suspension_, download<Value>(from)};
    }

    /// `co_await` gives the value.
    template <class T>
    detail::Arrival<T, T> read(DeviceScalar<T> const& from) {
      return {&suspension_, download<T>(from)};
    }

   private:
    friend class detail::ModuleRun;
    friend struct detail::ModulePromise;

    template <class T>
    View<T const> download(DeviceSpan<T const> const& from) {
      auto const* const values = download(from.device_pointer(), from.capacity() * sizeof(T), alignof(T));
      return {static_cast<T const*>(values), download(from.size())};
    }

    void const* download(void const* from, std::size_t bytes, std::size_t alignment);
    Extent download(Extent size);

    detail::ProductStore* store_;
    Index event_;
    detail::Suspension suspension_;
    mutable std::vector<void const*> joined_columns_;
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
