#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "HeterogeneousCore/Launch/interface/Queue.h"
#include "test/support/Backends.h"

namespace sluice::test {
  template <auto Function, class In, class Out>
  SLUICE_KERNEL void apply_to_each(Index i, In const* in, Out* out) {
    out[i] = Function(in[i]);
  }

  /// `Function` of each input, in a kernel. Its result is made of `Number`s, which must have the bits that the host
  /// gets; a NaN may be any NaN.
  template <auto Function, class Number, class In, class Out = decltype(Function(In{}))>
  std::vector<Out> evaluate(Backend backend, std::vector<In> const& inputs) {
    Queue queue{Device(backend)};
    auto const in = queue.make<In>(std::ssize(inputs));
    auto const out = queue.make<Out>(std::ssize(inputs));
    queue.upload(in, inputs);
    queue.launch<apply_to_each<Function, In, Out>>(in.size(), in, out);
    auto results = queue.read(out);
    int differences = 0;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      using Numbers = std::array<Number, sizeof(Out) / sizeof(Number)>;  // NOLINT(bugprone-sizeof-expression)
      auto const same = [](Number a, Number b) {
        return (std::isnan(a) && std::isnan(b)) || (a == b && std::signbit(a) == std::signbit(b));
      };
      differences += std::ranges::equal(sluice::bit_cast<Numbers>(results[i]),
                                        sluice::bit_cast<Numbers>(Function(inputs[i])), same)
                         ? 0
                         : 1;
    }
    CHECK(differences == 0);
    return results;
  }
}  // namespace sluice::test
