#pragma once

#include <boost/preprocessor/seq/enum.hpp>
#include <boost/preprocessor/seq/transform.hpp>
#include <boost/preprocessor/variadic/to_seq.hpp>

#include "HeterogeneousCore/Launch/interface/detail/Closure.h"

/// A lambda for launches and algorithms. First come the names that it uses from the code around it, and then its
/// parameters and its body:
///
///     ctx.launch(x.size(), SLUICE_LAMBDA((a, x, y), (Index i) { y[i] += a * x[i]; }));
///
/// Inside, a span is a `View`, a device scalar a pointer, a table its view, and a `Parameter` its value.
#ifdef __CUDACC__
// nvcc's own `__host__ __device__` lambdas are not trivially copyable, and are not inlined on the host.
#define SLUICE_LAMBDA(names, ...)                                     \
  ::sluice::detail::make_lambda<__LINE__>(                            \
      [](SLUICE_DETAIL_PARAMETERS names) { return [&] __VA_ARGS__; }, \
      [] __device__(SLUICE_DETAIL_PARAMETERS names) { return [&] __VA_ARGS__; } SLUICE_DETAIL_ARGUMENTS names)
#else
#define SLUICE_LAMBDA(names, ...)          \
  ::sluice::detail::make_lambda<__LINE__>( \
      [](SLUICE_DETAIL_PARAMETERS names) { return [&] __VA_ARGS__; } SLUICE_DETAIL_ARGUMENTS names)
#endif

#define SLUICE_DETAIL_ARGUMENTS(...) __VA_OPT__(, __VA_ARGS__)
#define SLUICE_DETAIL_PARAMETERS(...) \
  __VA_OPT__(                         \
      BOOST_PP_SEQ_ENUM(BOOST_PP_SEQ_TRANSFORM(SLUICE_DETAIL_PARAMETER, _, BOOST_PP_VARIADIC_TO_SEQ(__VA_ARGS__))))
#define SLUICE_DETAIL_PARAMETER(s, _, name) ::sluice::detail::InKernel<decltype(name)> const& name

namespace sluice::detail {
  /// `Maker` has no state. It takes the captures, and gives the lambda as the user wrote it.
  template <int Line, class Maker, class Call, class... Captures>
  struct Lambda;

#ifdef __CUDACC__
#pragma nv_diagnostic push
#pragma nv_diag_suppress 1301
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wnon-template-friend"
  /// A `__global__` function cannot be templated on a lambda of the host. So this type names only the device's, and
  /// reaches the host's through a friend that `HostForm` defines.
  template <int Line, class Maker, class Result, class... Args, class... Captures>
  struct Lambda<Line, Maker, Result(Args...), Captures...> {
    using Call = Result(Args...);

    friend Result call_on_host(Lambda const&, Args..., Captures const&...);

    SLUICE_KERNEL Result operator()(Args... args, Captures const&... captures) const {
#ifdef __CUDA_ARCH__
      return maker(captures...)(args...);
#else
      return call_on_host(*this, args..., captures...);
#endif
    }

    Maker maker;
  };
#pragma GCC diagnostic pop
#pragma nv_diagnostic pop

  template <class HostMaker, class Body>
  struct HostForm;

  template <class HostMaker, int Line, class Maker, class Result, class... Args, class... Captures>
  struct HostForm<HostMaker, Lambda<Line, Maker, Result(Args...), Captures...>> {
    friend Result call_on_host(Lambda<Line, Maker, Result(Args...), Captures...> const&, Args... args,
                               Captures const&... captures) {
      return HostMaker()(captures...)(args...);
    }
  };
#else
  template <int Line, class Maker, class Result, class... Args, class... Captures>
  struct Lambda<Line, Maker, Result(Args...), Captures...> {
    using Call = Result(Args...);

    SLUICE_KERNEL Result operator()(Args... args, Captures const&... captures) const {
      return maker(captures...)(args...);
    }

    Maker maker;
  };
#endif

  template <int Line, class... Captures, class Maker, class Written, class Result, class... Args>
  Lambda<Line, Maker, Result(Args...), Captures...> lambda_with(Maker maker, Result (Written::*)(Args...) const) {
    return {maker};
  }

  template <class Maker, class... Captures>
  auto call_operator() {
    using Written = std::invoke_result_t<Maker, Captures const&...>;
    static_assert(requires { &Written::operator(); }, "the parameters of a SLUICE_LAMBDA need types, and not auto");
    return &Written::operator();
  }

#ifdef __CUDACC__
  template <int Line, class HostMaker, class Maker, class... Given>
  auto make_lambda(HostMaker, Maker maker, Given const&... given) {
    auto body = lambda_with<Line, InKernel<Given>...>(maker, call_operator<HostMaker, InKernel<Given>...>());
    static_cast<void>(sizeof(HostForm<HostMaker, decltype(body)>));
    return closure(body, given...);
  }
#else
  template <int Line, class Maker, class... Given>
  auto make_lambda(Maker maker, Given const&... given) {
    return closure(lambda_with<Line, InKernel<Given>...>(maker, call_operator<Maker, InKernel<Given>...>()), given...);
  }
#endif
}  // namespace sluice::detail
