#include "HeterogeneousCore/Utilities/interface/StreamingCopy.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

#ifdef __x86_64__
#include <emmintrin.h>
#endif

namespace sluice {
  void streaming_copy(void* to, void const* from, std::size_t bytes) noexcept {
    auto* const target = static_cast<char*>(to);
    auto const* const source = static_cast<char const*>(from);
    std::size_t done = 0;
#ifdef __x86_64__
    constexpr std::size_t line = 64;
    constexpr std::size_t page = 4096;
    constexpr std::size_t stretch = 4 * page;  // The processor reads ahead in each page by itself.
    done = std::min(bytes, -reinterpret_cast<std::uintptr_t>(to) % line);
    std::memcpy(target, source, done);
    for (; done + stretch <= bytes; done += stretch) {
      for (auto first = done; first < done + page; first += line) {
        for (auto at = first; at < done + stretch; at += page) {
          auto const* const given = reinterpret_cast<__m128i const*>(source + at);
          for (std::size_t part = 0; part < line / sizeof(__m128i); ++part)
            _mm_stream_si128(reinterpret_cast<__m128i*>(target + at) + part, _mm_loadu_si128(given + part));
        }
      }
    }
    _mm_sfence();
#endif
    std::memcpy(target + done, source + done, bytes - done);
  }
}  // namespace sluice
