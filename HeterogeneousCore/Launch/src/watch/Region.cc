#include "HeterogeneousCore/Launch/src/watch/Region.h"

#include <algorithm>
#include <new>

#include "HeterogeneousCore/Device/interface/Emulated.h"

namespace sluice::detail {
  namespace {
    std::uint8_t poison_at(std::uintptr_t address) { return emulated::poison >> (address % 4 * 8) & 0xff; }

    bool is_poison(std::uintptr_t from, std::uintptr_t to) {
      for (auto address = from; address < to; ++address) {
        if (*reinterpret_cast<std::uint8_t const*>(address) != poison_at(address)) return false;
      }
      return true;
    }
  }  // namespace

  void Region::poison() const {
    auto address = begin;
    for (; address < end && address % word_bytes != 0; ++address) {
      *reinterpret_cast<std::uint8_t*>(address) = poison_at(address);
    }
    write_poison(reinterpret_cast<void*>(address), end - address);
  }

  void Region::make_users(std::uintptr_t address, std::size_t bytes) {
    int const shift = !users_ && ((address - begin) | bytes) % word_bytes == 0 ? shift_ : 0;
    std::size_t const count = (end - begin) >> shift;
    decltype(users_) made(static_cast<Users*>(std::calloc(count + 1, sizeof(Users))), std::free);
    if (!made) throw std::bad_alloc();
    for (std::size_t i = 0; users_ && i < count; ++i) {
      auto const& whole = users_.get()[i >> shift_];
      if ((whole.writer | whole.reader | whole.atomic) != 0) made.get()[i] = whole;
    }
    users_ = std::move(made);
    shift_ = shift;
  }

  bool Region::is_unwritten(std::uintptr_t address, std::size_t bytes) {
    if (!starts_unwritten() || !is_poison(address, address + bytes)) return false;
    if (std::ranges::any_of(users(address, bytes), [](Users const& of) { return (of.writer | of.atomic) != 0; }))
      return false;
    if (!has_unwatched_writer || bytes >= word_bytes) return true;
    // A byte may be the poison's by chance, but hardly two whole words.
    auto const first = address - address % (2 * word_bytes);
    return holds(first, 2 * word_bytes) && is_poison(first, first + 2 * word_bytes);
  }
}  // namespace sluice::detail
