#pragma once

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <span>
#include <string_view>

#include "HeterogeneousCore/Kernel/interface/Index.h"

namespace sluice::detail {
  struct Site;

  /// Numbers the elements of all launches and phases in the order in which they ran.
  using Stamp = std::uint32_t;

  /// Stands for a writer that was not watched. Those of elements are greater.
  inline constexpr Stamp unwatched_stamp = 1;

  /// Who has used a word or a byte. 0 stands for nobody.
  struct Users {
    Stamp writer;
    Stamp reader;
    Stamp atomic;
  };

  /// A piece of memory that a module's kernels may use, and who has used each part of it.
  class Region {
   public:
    enum class Role {
      input,
      output,
      scratch,
      shared,
      constant,  ///< The launch's arguments, or a program's read-only data.
      other,     ///< Device memory of which nothing more is known.
    };

    static constexpr Index any_event = -1;
    static constexpr std::size_t word_bytes = 4;

    Region(void const* data, std::size_t bytes, Role its_role, Index its_event = any_event)
        : begin(reinterpret_cast<std::uintptr_t>(data)), end(begin + bytes), role(its_role), event(its_event) {}

    bool holds(std::uintptr_t address, std::size_t bytes) const { return address >= begin && address + bytes <= end; }
    bool is_read_only() const { return role == Role::input || role == Role::constant; }
    bool starts_unwritten() const { return role == Role::output || role == Role::scratch || role == Role::shared; }

    /// Fills it with a pattern by which a write shows even if it was not watched.
    void poison() const;

    std::span<Users> users(std::uintptr_t address, std::size_t bytes) {
      if (!users_ || (shift_ > 0 && ((address - begin) | bytes) % word_bytes != 0)) [[unlikely]] {
        make_users(address, bytes);
      }
      return {users_.get() + ((address - begin) >> shift_), bytes >> shift_};
    }

    /// Those of whole words, if the region has users for words. Else null.
    Users* users_of_words(std::uintptr_t address, std::size_t bytes) const {
      bool const are_words = users_ && shift_ > 0 && ((address - begin) | bytes) % word_bytes == 0;
      return are_words ? users_.get() + (address - begin) / word_bytes : nullptr;
    }

    /// Whether it is certain that none of those bytes was written. A struct's padding never is, so one is enough.
    bool is_unwritten(std::uintptr_t address, std::size_t bytes);

    std::uintptr_t begin;
    std::uintptr_t end;
    Role role;
    Index event;
    std::string_view product;
    std::string_view column;
    bool has_unwatched_writer = false;
    Site const* first_writer = nullptr;

   private:
    /// There is one for each word, until a smaller access comes.
    void make_users(std::uintptr_t address, std::size_t bytes);

    // From calloc, whose pages cost nothing until they are used.
    std::unique_ptr<Users, void (*)(void*)> users_{nullptr, std::free};
    int shift_ = 2;
  };
}  // namespace sluice::detail
