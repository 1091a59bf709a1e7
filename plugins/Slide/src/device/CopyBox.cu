#include "plugins/Slide/src/device/CopyBox.h"

#include <bit>

namespace sluice::slide {
  namespace {
    template <class Word>
    SLUICE_KERNEL void copy_word(Index3 at, Word* to, Strides to_strides, Word const* from, Strides from_strides) {
      to[to_strides.place(at.z, at.y, at.x)] = from[from_strides.place(at.z, at.y, at.x)];
    }

    /// The strides are in bytes.
    template <class Word>
    void copy_words(Launcher& launcher, Index3 size, std::byte* to, Strides to_strides, std::byte const* from,
                    Strides from_strides) {
      constexpr std::int64_t bytes = sizeof(Word);
      auto const in_words = [](Strides of) { return Strides{of.channel / bytes, of.y / bytes, of.x / bytes}; };
      launcher.launch<copy_word<Word>>(size, DeviceScalar(reinterpret_cast<Word*>(to)), in_words(to_strides),
                                       DeviceScalar(reinterpret_cast<Word const*>(from)), in_words(from_strides));
    }
  }  // namespace

  void copy_box(Launcher& launcher, std::byte* to, Strides to_strides, std::byte const* from, Strides from_strides,
                Index channels, Index2 size, std::size_t cell_bytes) {
    bool const has_whole_pixels = to_strides.channel == 1 && from_strides.channel == 1 && to_strides.x == channels;
    bool const has_whole_rows = to_strides.x == from_strides.x && (has_whole_pixels || to_strides.x == 1);
    auto word = static_cast<std::int64_t>(cell_bytes);
    auto const row_bytes = size.x * to_strides.x * word;
    for (auto* const of : {&to_strides, &from_strides}) *of = {of->channel * word, of->y * word, of->x * word};
    Index3 words{size.x, size.y, channels};
    if (has_whole_rows) {
      if (has_whole_pixels) words.z = 1;
      auto const planes = words.z > 1 ? to_strides.channel | from_strides.channel : 0;
      word = std::int64_t{1} << std::countr_zero(
                 sizeof(std::uint64_t) | reinterpret_cast<std::uintptr_t>(to) | reinterpret_cast<std::uintptr_t>(from) |
                 static_cast<std::uintptr_t>(row_bytes | to_strides.y | from_strides.y | planes));
      words.x = static_cast<Index>(row_bytes / word);
      to_strides.x = from_strides.x = word;
    }
    auto const copy = word == 8   ? copy_words<std::uint64_t>
                      : word == 4 ? copy_words<std::uint32_t>
                      : word == 2 ? copy_words<std::uint16_t>
                                  : copy_words<std::uint8_t>;
    copy(launcher, words, to, to_strides, from, from_strides);
  }
}  // namespace sluice::slide
