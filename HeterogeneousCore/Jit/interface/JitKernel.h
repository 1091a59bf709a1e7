#pragma once

#include <array>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "HeterogeneousCore/Framework/interface/CompiledAtRunTime.h"
#include "HeterogeneousCore/Launch/interface/Launcher.h"
#include "HeterogeneousCore/Table/interface/DeviceTable.h"
#include "HeterogeneousCore/Table/interface/Schema.h"

namespace sluice {
  /// What a `JitKernel` takes, in this order.
  struct JitSignature {
    Schema inputs;
    Schema parameters = {};  ///< Numbers, which may differ at each launch.
    Schema outputs;
  };

  namespace detail {
    struct Program;

  }  // namespace detail

  /// One argument of a `JitKernel`'s launch: a span or a number.
  struct JitArgument {
    struct Cells {
      ColumnType type;
      detail::CellAddress data;
      Extent size;
      bool is_writable;
      bool is_new = false;  ///< It holds no values yet, so a cell that the kernel does not write becomes 0.
    };

    JitArgument(Cells cells) : value(cells) {}

    /// A column to read, or else a new one to write.
    JitArgument(DeviceTable const& table, std::size_t place, bool is_new = false)
        : value(Cells{table.columns[place].type, table.columns[place].cells,
                      table.columns[place].shape == ColumnShape::scalar ? 1 : table.size, is_new, is_new}) {}

    template <class T>
    JitArgument(DeviceSpan<T> const& span)
        : value(Cells{column_type_of<T>, span.address(), span.size(), !std::is_const_v<T>}) {}

    template <std::signed_integral T>
    JitArgument(T number) : value(std::int64_t{number}) {}
    template <std::unsigned_integral T>
    JitArgument(T number) : value(std::uint64_t{number}) {}
    JitArgument(double number) : value(number) {}

    /// Whether it is a number that a parameter of that type takes.
    SLUICE_API bool fits(ColumnType type) const;

    std::variant<Cells, std::int64_t, std::uint64_t, double> value;
  };

  /// A kernel that is compiled at run time, for each device that it meets. Copies share that, and threads may share
  /// one.
  ///
  /// A mistake in its text, or a missing compiler, is a `ConfigError`.
  class SLUICE_API JitKernel {
   public:
    /// Its one output has the type that NumPy would give.
    static JitKernel from_expression(std::string_view text, Schema const& inputs, Schema const& parameters = {});

    /// `code` is C++, PTX or LTO-IR. In C++ the function takes an `Index`, a `View` for each input, the parameters,
    /// and a `View` for each output. Otherwise it takes one value of each input and the parameters, and returns the
    /// only output.
    static JitKernel from_source(std::string code, std::string const& function, JitSignature signature);
    static JitKernel from_file(std::filesystem::path const& file, std::string const& function, JitSignature signature);

    explicit JitKernel(detail::Program program);

    JitSignature const& signature() const;

    /// Compiles and loads now, and not at the first launch. The code is the same with and without `debug`.
    void load(Device device, bool debug = false) const;

    /// Only compiles, and needs no device. A compute capability of 0 stands for the GPUs that Sluice was built for.
    void compile(Backend backend, int compute_capability = 0) const;

    /// The same for an architecture by its name, such as "sm_90" or "gfx942".
    void compile(Backend backend, std::string const& architecture) const;

    /// Runs it for each index below `size`. The arguments are the signature's: spans, numbers, and spans again.
    /// An index outside a span's size fails the event. A cell that the function does not write keeps its value.
    template <class... Args>
    void launch(Launcher& launcher, Extent size, Args const&... args) const {
      launch_with(launcher, size, std::array<JitArgument, sizeof...(Args)>{JitArgument(args)...});
    }

    // For modules and other runtimes, which learn the types at run time.
    void launch_with(Launcher& launcher, Extent size, std::span<JitArgument const> arguments) const;
    JitCounts counts() const;
    /// For the core: the code on that device, loaded if need be.
    friend std::shared_ptr<detail::KernelInfo const> const& code_of(JitKernel const& kernel, Device device);
    /// As for `CompiledAtRunTime`.
    friend SLUICE_API std::string sources_of(JitKernel const& kernel);

   private:
    class State;
    std::shared_ptr<State> state_;
  };
}  // namespace sluice
