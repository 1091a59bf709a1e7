#pragma once

#include <cstdio>
#include <vector>

#include "HeterogeneousCore/Launch/interface/Queue.h"

namespace user {
  using namespace sluice;
  using Ints = std::vector<int>;

  inline int failures = 0;

  inline void expect(bool holds, char const* text, char const* file, int line) {
    if (holds) return;
    std::fprintf(stderr, "%s:%d: expected %s\n", file, line, text);
    ++failures;
  }

  template <class Exception, class Call>
  bool throws(Call call) {
    try {
      call();
    } catch (Exception const&) {
      return true;
    }
    return false;
  }

  template <class T>
  DeviceBuffer<T> uploaded(Queue& queue, std::vector<T> const& values) {
    auto buffer = queue.make<T>(values.size());
    queue.upload(buffer, values);
    return buffer;
  }
}  // namespace user

#define EXPECT(...) user::expect((__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)
