#include <fmt/ranges.h>

#include <cstdlib>

#include "HeterogeneousCore/Jit/src/InstalledCompiler.h"

// SYCL's own run-time compiler reads all of <sycl/sycl.hpp> for each program, which takes seconds. A program needs none
// of it, so the installed compiler makes SPIR-V from the embedded headers alone.

namespace sluice::detail {
  namespace {
    InstalledCompiler const& installed_sycl_compiler() {
      static auto const& compiler = *new InstalledCompiler([] {
        auto const* const chosen = std::getenv("SLUICE_SYCL_COMPILER");
        auto const* const program = chosen && *chosen ? chosen : SLUICE_BUILT_WITH;
        if (auto found = InstalledCompiler::find({program})) return *found;
        throw Unavailable("the SYCL compiler '{}' is missing or does not run; name one in SLUICE_SYCL_COMPILER",
                          program);
      }());
      return compiler;
    }

    class SyclCompiler : public Compiler {
     public:
      explicit SyclCompiler(Program const& program) : program_(program), options_(common_options(program)) {
        options_.insert(options_.end(), {"-fsycl-device-only", "-fsycl-device-obj=spirv", "-nostdinc", "-O2",
                                         "-fno-sycl-instrument-device-code", "-Wno-everything", "-Werror=return-type",
                                         "-Werror=c++11-narrowing", SLUICE_DEVICE_FLAGS});
      }

      std::string identity() const override { return fmt::format("{}\n{}", installed_.version, options_); }
      std::string compile() const override { return installed_.compile(program_, "sycl", options_); }

     private:
      Program const& program_;
      InstalledCompiler const& installed_ = installed_sycl_compiler();
      std::vector<std::string> options_;
    };
  }  // namespace

  std::unique_ptr<Compiler> device_compiler(Program const& program, std::string const& /*architecture*/) {
    require_cpp(program);
    return std::make_unique<SyclCompiler>(program);
  }

  std::vector<std::string> built_architectures() { return {"spir64"}; }
}  // namespace sluice::detail
