#pragma once

#include <algorithm>
#include <functional>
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

    /// A shared object, or what a device's `load_kernel` takes.
    virtual std::string compile() const = 0;
  };

  /// These throw `Unavailable` if there is no such compiler.
  std::unique_ptr<Compiler> host_compiler(Program const& program);
  /// For `gpu_backend()`, whose folder defines it. `architecture` is as in `DeviceProperties`.
  std::unique_ptr<Compiler> device_compiler(Program const& program, std::string const& architecture);
  /// Those that the build itself was compiled for.
  std::vector<std::string> built_architectures();

  /// Throws `Unavailable` for PTX and LTO-IR, which only NVIDIA's compiler takes.
  void require_cpp(Program const& program);

  /// Those that all compilers take.
  std::vector<std::string> common_options(Program const& program);

  /// The program's own, and the embedded ones that they do not override.
  std::vector<Header> all_headers(Program const& program);

  /// For a compiler's C interface.
  template <class Items, class Text = std::identity>
  std::vector<char const*> c_strings(Items const& items, Text text = {}) {
    std::vector<char const*> pointers(items.size());
    std::ranges::transform(items, pointers.begin(), [&](auto const& item) { return std::invoke(text, item).c_str(); });
    return pointers;
  }

  /// Such an interface hands bytes over in two calls, and calls success 0. Empty if either fails.
  template <class Handle, class GetSize, class Get>
  std::string fetch_bytes(Handle handle, GetSize get_size, Get get) {
    std::size_t size = 0;
    if (get_size(handle, &size) != 0) return {};
    std::string bytes(size, '\0');
    return size > 0 && get(handle, bytes.data()) == 0 ? bytes : std::string();
  }

  /// Shows the first of the compiler's complaints.
  [[noreturn]] void throw_compile_error(Program const& program, std::string_view target, std::string const& log);

  /// All that settles the binary, in a form that no two programs share.
  std::string cache_key(Program const& program, Compiler const& compiler);
}  // namespace sluice::detail
