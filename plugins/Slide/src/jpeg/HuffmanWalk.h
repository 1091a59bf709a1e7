#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

// Walks through the Huffman codes of a JPEG scan without decoding their values.

namespace sluice::slide {
  /// One Huffman table, as how far each code moves through the bits and through a block's coefficients.
  class HuffmanSteps {
   public:
    struct Step {
      std::uint8_t bits;  ///< With those of the value behind the code. 0 if there is no such code.
      std::uint8_t coefficients;
    };

    /// From the counts of the codes of each length, and their symbols. Returns the bytes used, or 0 if it is unsound.
    std::size_t read(std::span<std::byte const> definition, bool is_for_ac);

    /// For the code in the highest bits.
    Step step(std::uint64_t bits) const {
      auto const found = short_codes_[bits >> (64 - short_bits)];
      return found.bits > 0 ? found : long_step(bits >> 48U);
    }

   private:
    static constexpr unsigned short_bits = 10;

    Step long_step(std::uint64_t sixteen_bits) const;

    std::array<Step, 1U << short_bits> short_codes_{};
    // By length: where its codes end, as 16 bits, and what to add to a code for its place among the steps.
    std::array<std::uint32_t, 17> ends_{};
    std::array<std::int32_t, 17> shifts_{};
    std::array<Step, 256> steps_{};
  };

  struct BlockTables {
    HuffmanSteps const* dc;
    HuffmanSteps const* ac;
  };

  /// More than the longest block has. `codes_fill_units` appends so many.
  inline constexpr std::size_t walk_padding_bytes = 512;

  /// Whether `bits` hold exactly that many units of these blocks, up to the padding of the last byte.
  bool codes_fill_units(std::vector<std::byte>& bits, std::span<BlockTables const> unit, unsigned units);
}  // namespace sluice::slide
