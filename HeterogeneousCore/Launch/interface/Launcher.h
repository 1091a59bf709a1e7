#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <type_traits>

#include "HeterogeneousCore/Kernel/interface/Atomic.h"
#include "HeterogeneousCore/Kernel/interface/Check.h"
#include "HeterogeneousCore/Kernel/interface/Math.h"
#include "HeterogeneousCore/Launch/interface/Lambda.h"
#include "HeterogeneousCore/Launch/interface/detail/RecordLaunch.h"
#include "HeterogeneousCore/Memory/interface/Buffer.h"

namespace sluice {
  namespace detail {
    [[noreturn]] SLUICE_API void throw_size_mismatch(std::size_t to, std::size_t from);
    [[noreturn]] SLUICE_API void throw_size_mismatch(Extent to, Extent from);
    [[noreturn]] SLUICE_API void throw_bad_shared_length(Index length, std::size_t cell_bytes);
  }  // namespace detail

  /// The size of a launch whose teams each share an array.
  struct TeamsWithArray {
    Extent teams;
    Index length;
  };

  /// The points in a box. Throws if a side is negative, or if they are too many.
  SLUICE_API Index volume(Index3 size);

  namespace detail {
    template <class F, class Subject = typename FunctorKernel<InKernel<F>>::First>
    using LaunchSize = std::conditional_t<is_point<Subject>, Subject,
                                          std::conditional_t<shares_array<Subject>, TeamsWithArray, Extent>>;

    template <class To, class From>
    concept CopyableTo = std::is_trivially_copyable_v<To> && std::is_same_v<To, std::remove_const_t<From>>;
  }  // namespace detail

  /// Gives commands to a device. They run in the order given, and none blocks the host.
  ///
  /// A `Queue` is a launcher, and so is a module's `ScopedContext`, so an algorithm that takes one serves both.
  class SLUICE_API Launcher {
   public:
    Launcher(Launcher const&) = delete;
    Launcher& operator=(Launcher const&) = delete;

    Device device() const { return recorder_->stream().device(); }

    /// Where its device memory comes from, for buffers and for a library's temporary memory in a native call.
    std::shared_ptr<MemoryResource> memory() const {
      recorder_->needs_event("it takes memory from a resource");
      return recorder_->shared_memory(MemoryKind::device);
    }

    /// Calls `Kernel(i, args...)` for each `i` below `size`, in any order; or with a `Strip` for several.
    template <auto Kernel, bool WithDeviceCode = detail::compiles_device_code, class... Args>
      requires(!detail::is_point<detail::SubjectOf<Kernel>>)
    void launch(Extent size, Args const&... args) {
      static_assert(detail::takes<Kernel, Index> || detail::takes<Kernel, Strip>,
                    "a kernel's first parameter is an Index, Index2, Index3 or Strip; a Team needs launch_teams");
      record<Kernel, WithDeviceCode>(size, {}, args...);
    }

    /// Calls `Kernel(point, args...)` for each `Index2` below `size`, in any order.
    template <auto Kernel, bool WithDeviceCode = detail::compiles_device_code, class... Args>
      requires detail::takes<Kernel, Index2>
    void launch(Index2 size, Args const&... args) {
      record<Kernel, WithDeviceCode>(volume({size.x, size.y, 1}), size, args...);
    }

    template <auto Kernel, bool WithDeviceCode = detail::compiles_device_code, class... Args>
      requires detail::takes<Kernel, Index3>
    void launch(Index3 size, Args const&... args) {
      record<Kernel, WithDeviceCode>(volume(size), {size.x, size.y}, args...);
    }

    /// Calls `Kernel(team, args...)` for each of `teams` teams, in any order.
    template <auto Kernel, bool WithDeviceCode = detail::compiles_device_code, class... Args>
      requires(!detail::shares_array<detail::SubjectOf<Kernel>>)
    void launch_teams(Extent teams, Args const&... args) {
      static_assert(detail::TeamOf<Kernel>::value, "a team kernel's first parameter is a sluice::Team");
      record<Kernel, WithDeviceCode>(teams, {}, args...);
    }

    /// The same for a `Team<T[]>`, as `launch_teams<kernel>({teams, length}, args...)`.
    template <auto Kernel, bool WithDeviceCode = detail::compiles_device_code, class... Args>
      requires detail::shares_array<detail::SubjectOf<Kernel>>
    void launch_teams(TeamsWithArray size, Args const&... args) {
      constexpr auto cell_bytes = sizeof(typename detail::TeamOf<Kernel>::Cell);
      if (size.length < 0 || size.length * cell_bytes > detail::most_shared_bytes) {
        detail::throw_bad_shared_length(size.length, cell_bytes);
      }
      record<Kernel, WithDeviceCode>(size.teams, {size.length, 0}, args...);
    }

    /// As `launch<kernel>`, for a `SLUICE_LAMBDA` or a functor.
    template <class F, bool WithDeviceCode = detail::compiles_device_code, class... Args>
    void launch(detail::LaunchSize<F> size, F const& f, Args const&... args) {
      launch<detail::FunctorKernel<detail::InKernel<F>>::kernel, WithDeviceCode>(size, f, args...);
    }

    template <class F, bool WithDeviceCode = detail::compiles_device_code, class... Args>
    void launch_teams(detail::LaunchSize<F> teams, F const& f, Args const&... args) {
      launch_teams<detail::FunctorKernel<detail::InKernel<F>>::kernel, WithDeviceCode>(teams, f, args...);
    }

    /// Copies between spans of equal capacity, which must not overlap.
    template <class T, class From>
      requires detail::CopyableTo<T, From>
    void copy(DeviceSpan<T> const& to, DeviceSpan<From> const& from) {
      if (detail::ever_differ(capacity_of(to), capacity_of(from))) detail::throw_size_mismatch(to.size(), from.size());
      recorder_->copy(to.address(), from.address(), capacity_of(to), sizeof(T), alignof(T));
    }

    /// `from` must stay unchanged until the copy has run.
    template <class T, class From>
      requires detail::CopyableTo<T, From>
    void copy(DeviceSpan<T> const& to, PinnedSpan<From> const& from) {
      recorder_->copy(to.device_pointer(), from.data(), common_bytes<T>(to.capacity(), from.size()));
    }

    /// `to` may be read after a wait.
    template <class T, class From>
      requires detail::CopyableTo<T, From>
    void copy(PinnedSpan<T> const& to, DeviceSpan<From> const& from) {
      recorder_->copy(to.data(), from.device_pointer(), common_bytes<T>(to.size(), from.capacity()));
    }

    /// Copies from any host memory, such as a `std::vector`, which may change or go as soon as the call returns.
    template <class T, class Range>
      requires detail::CopyableTo<T, detail::ElementOf<Range>>
    void upload(DeviceSpan<T> const& to, Range const& from) {
      recorder_->needs_event("it uploads from the host");
      recorder_->upload(static_cast<void*>(to.device_pointer()), static_cast<void const*>(std::span(from).data()),
                        common_bytes<T>(to.capacity(), std::span(from).size()));
    }

    template <class T>
      requires(std::is_arithmetic_v<T> && !std::is_const_v<T> && sizeof(T) <= sizeof(std::uint64_t))
    void fill(DeviceSpan<T> const& to, std::type_identity_t<T> value) {
      recorder_->fill(to.address(), to.size(), &value, sizeof(T));
    }

    /// Runs a call to a CUDA library or a `<<<>>>` kernel at this place in the order; it is not merged. `cpu` and
    /// `emulated` run `on_host` instead. A back end refuses a call that has no form for it. Both may run later, so
    /// capture by value.
    void native(std::function<void(cudaStream_t)> on_cuda, std::function<void()> on_host = {}) {
      native(NativeCall{std::move(on_cuda), std::move(on_host)});
    }

    /// The same with a form for each of several back ends, as in `native({.on_cuda = ..., .on_hip = ...})`.
    void native(NativeCall call) { recorder_->native(std::move(call)); }

    /// Uninitialised device memory that lasts until the module, `batch` or `with_scratch` ends.
    template <class T>
    DeviceSpan<T> scratch(Extent size) {
      static_assert(std::is_trivially_copyable_v<T>, "scratch elements must be trivially copyable");
      return DeviceSpan<T>::at(
          recorder_->scratch(capacity_of(size), sizeof(T), std::max(alignof(T), scratch_alignment)), size);
    }

    /// Scratch memory for one value.
    template <class T>
    DeviceScalar<T> scalar() {
      return DeviceScalar<T>::at(recorder_->scratch(1, sizeof(T), alignof(T)));
    }

    /// A way for kernels to fail this event. `message` is a literal, in which `{}` stands for the kernel's value.
    /// It lasts as long as scratch memory.
    template <std::size_t Length>
    Check check(char const (&message)[Length]) {
      return detail::CheckAccess::make(recorder_->open_check(), message);
    }

    /// Calls `body`, which may take scratch memory even outside a module or a batch.
    template <class Body>
    void with_scratch(Body body) {
      if (recorder_->in_batch()) return body();
      run_batch(1, [&](Index) { body(); });
    }

   protected:
    explicit Launcher(detail::Recorder* recorder) : recorder_(recorder) {}
    ~Launcher() = default;
    Launcher(Launcher&&) = default;

    void run_batch(Index events, std::function<void(Index)> const& body);
    detail::Recorder& recorder() const { return *recorder_; }
    friend detail::Recorder& recorder_of(Launcher const& launcher) { return *launcher.recorder_; }

   private:
    static constexpr std::size_t scratch_alignment = 16;

    template <auto Kernel, bool WithDeviceCode, class... Args>
    void record(Extent size, Index2 box, Args const&... args) {
      detail::record_points<Kernel, WithDeviceCode>(*recorder_, size, box, args...);
      using Row = detail::RowOf<Kernel>;
      Row::visit_arguments([&](auto const& given, auto parameter) { check_argument(given, parameter, size); }, args...);
      Row::visit_arguments([&](auto const& given, auto) { settle(given); }, args...);
    }

    template <class Given, class Parameter>
    void check_argument([[maybe_unused]] Given const& given, std::type_identity<Parameter>,
                        [[maybe_unused]] Extent launched) {
      if constexpr (std::is_pointer_v<Given> && std::is_convertible_v<Given, void const*>) {
        recorder_->check_pointer(given);
      } else if constexpr (detail::access_of<Parameter> != detail::ViewAccess::none) {
        // A kernel sees a size past its capacity as 0, which must not pass for a result.
        using detail::size_passed;  // Other handles have overloads.
        auto const size = size_passed<Parameter>(given);
        if (!detail::is_unwatched(size)) return;
        if (detail::access_of<Parameter> == detail::ViewAccess::reads)
          return recorder_->check_read_size(size, launched);
        recorder_->check_size_later(size, launched);
      }
    }

    template <class Argument>
    void settle(Argument const& argument) {
      if constexpr (std::is_same_v<Argument, Check>) {
        recorder_->settle_check(detail::CheckAccess::least(argument), detail::CheckAccess::message(argument));
      }
    }

    template <class T>
    static std::size_t common_bytes(std::size_t to, std::size_t from) {
      if (to != from) detail::throw_size_mismatch(to, from);
      return to * sizeof(T);
    }

    detail::Recorder* recorder_;
  };
}  // namespace sluice
