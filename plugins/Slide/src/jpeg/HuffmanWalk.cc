#include "plugins/Slide/src/jpeg/HuffmanWalk.h"

#include <algorithm>
#include <boost/endian/conversion.hpp>

namespace sluice::slide {
  namespace {
    constexpr unsigned block_coefficients = 64;
    /// The step of the code that ends a block. Any other that passes the block's end stays below it.
    constexpr unsigned end_of_block = 128;

    HuffmanSteps::Step step_of(unsigned length, unsigned symbol, bool is_for_ac) {
      unsigned const zeros = symbol / 16;
      unsigned const value_bits = symbol % 16;
      if (!is_for_ac && zeros > 0) return {};
      bool const ends_block = is_for_ac && value_bits == 0 && zeros < 15;
      return {static_cast<std::uint8_t>(length + value_bits),
              static_cast<std::uint8_t>(ends_block ? end_of_block : zeros + 1)};
    }
  }  // namespace

  std::size_t HuffmanSteps::read(std::span<std::byte const> definition, bool is_for_ac) {
    constexpr unsigned longest = 16;
    if (definition.size() < longest) return 0;
    short_codes_ = {};
    std::uint32_t code = 0;
    std::uint32_t place = 0;
    for (unsigned length = 1; length <= longest; ++length, code *= 2) {
      auto const count = std::to_integer<unsigned>(definition[length - 1]);
      if (code + count > 1U << length || place + count > std::min(steps_.size(), definition.size() - longest)) return 0;
      shifts_[length] = static_cast<std::int32_t>(place - code);
      for (unsigned i = 0; i < count; ++i, ++code, ++place) {
        steps_[place] = step_of(length, std::to_integer<unsigned>(definition[longest + place]), is_for_ac);
        if (length > short_bits) continue;
        std::fill_n(short_codes_.begin() + (code << (short_bits - length)), 1U << (short_bits - length), steps_[place]);
      }
      ends_[length] = code << (longest - length);
    }
    return longest + place;
  }

  HuffmanSteps::Step HuffmanSteps::long_step(std::uint64_t sixteen_bits) const {
    if (sixteen_bits < ends_[short_bits]) return {};
    for (auto length = short_bits + 1; length < ends_.size(); ++length) {
      if (sixteen_bits < ends_[length])
        return steps_[static_cast<std::int32_t>(sixteen_bits >> (16 - length)) + shifts_[length]];
    }
    return {};
  }

  bool codes_fill_units(std::vector<std::byte>& bits, std::span<BlockTables const> unit, unsigned units) {
    auto const end = 8 * bits.size();
    bits.resize(bits.size() + walk_padding_bytes);
    auto const* const bytes = reinterpret_cast<unsigned char const*>(bits.data());
    auto const from = [&](std::size_t bit) { return boost::endian::load_big_u64(bytes + bit / 8) << bit % 8; };
    std::size_t at = 0;
    for (; units > 0; --units) {
      for (auto const& [dc, ac] : unit) {
        auto const first = dc->step(from(at));
        if (first.bits == 0) return false;
        at += first.bits;
        unsigned coefficient = 1;
        while (coefficient < block_coefficients) {
          // A load gives at least 57 bits, and a code has at most 16, so several steps can share one.
          auto window = from(at);
          for (auto const last = at + 57 - 16; at <= last && coefficient < block_coefficients;) {
            auto const step = ac->step(window);
            if (step.bits == 0) return false;
            window <<= step.bits;
            at += step.bits;
            coefficient += step.coefficients;
          }
        }
        if (at > end || (coefficient > block_coefficients && coefficient < end_of_block)) return false;
      }
    }
    return end - at < 8;
  }
}  // namespace sluice::slide
