#pragma once

#include <memory>
#include <string>
#include <vector>

#include "HeterogeneousCore/Jit/src/Program.h"

namespace sluice::detail {
  /// Compiles one program for one target.
  class Compiler {
   public:
    virtual ~Compiler() = default;

    /// The compiler, its version, the options and the target. With the program, they settle the binary.
    virtual std::string identity() const = 0;

    /// A shared object or a cubin.
    virtual std::string compile() const = 0;
  };

  /// These throw `Unavailable` if there is no such compiler.
  std::unique_ptr<Compiler> host_compiler(Program const& program);
  /// 0 stands for the build's own compute capability.
  std::unique_ptr<Compiler> cuda_compiler(Program const& program, int compute_capability);

  /// Those that both kinds of compiler take.
  std::vector<std::string> common_options(Program const& program);

  /// The program's own, and the embedded ones that they do not override.
  std::vector<Header> all_headers(Program const& program);

  /// Shows the first of the compiler's complaints.
  [[noreturn]] void throw_compile_error(Program const& program, std::string_view target, std::string const& log);

  /// All that settles the binary, in a form that no two programs share.
  std::string cache_key(Program const& program, Compiler const& compiler);
}  // namespace sluice::detail
