#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "HeterogeneousCore/Jit/interface/JitKernel.h"

namespace sluice::detail {
  struct Header {
    std::string name;
    std::string text;
  };

  inline constexpr char const* entry_header = "HeterogeneousCore/Jit/src/embedded/Entry.h";
  inline constexpr char const* placeholder_header = "HeterogeneousCore/Jit/src/embedded/Placeholder.h";

  /// A row must fit into the 4 KiB that a CUDA kernel's parameters have. The check of indices comes on top.
  inline constexpr std::size_t most_words = 480;

  enum class CodeKind { cpp, ptx, lto_ir };

  /// All that a compiler needs beside the embedded headers, and how the result is called.
  ///
  /// Its words are those of the inputs, the parameters, the outputs and the checks.
  struct Program {
    std::size_t words() const {
      if (takes_events) return word_count;
      return (signature.inputs.size() + signature.outputs.size()) * (takes_views ? 3 : 1) +
             signature.parameters.size() + checks.size();
    }

    /// Makes the first header, which overrides the placeholder. Throws if the words are too many.
    /// `body` and `sizes` are the statements of `run_program` and `resolve_sizes`, which Entry.h declares.
    void set_code(std::string_view before, std::string_view body, std::string_view sizes = "return max_index;");

    /// A check whose message has the row in place of its first `{}`. Returns its number.
    std::size_t add_check(std::string const& message);

    std::string name;  ///< Of the kernel, in messages and traces.
    JitSignature signature;
    /// Then its one check is that of the indices. Otherwise it takes pointers, and writes its own row and no other.
    bool takes_views = false;
    /// Its index is an event of a batch, and its words, which `word_count` counts, are the same for all.
    bool takes_events = false;
    bool is_users_code = false;  ///< And not made from expressions.
    bool is_watched = false;     ///< It is compiled for the watcher.
    std::size_t word_count = 0;
    std::vector<char const*> checks;
    std::vector<Header> headers{{placeholder_header, {}}};
    CodeKind linked_kind = CodeKind::cpp;
    std::string linked;  ///< PTX or LTO-IR.

    // For a message about code that does not compile:
    std::string subject;
    std::string advice;
  };

  /// Like "std::int32_t".
  std::string cpp_name(ColumnType type);

  /// `file` is empty if the code is in none.
  Program function_program(std::string code, std::filesystem::path const& file, std::string const& function,
                           JitSignature signature);
}  // namespace sluice::detail
