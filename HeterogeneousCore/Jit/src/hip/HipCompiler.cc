#include <fmt/ranges.h>
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>

#include "HeterogeneousCore/Jit/src/Compiler.h"

namespace sluice::detail {
  namespace {
    class HipCompiler : public Compiler {
     public:
      HipCompiler(Program const& program, std::string const& architecture)
          : program_(program), options_(common_options(program)) {
        options_.insert(options_.end(), {"--offload-arch=" + architecture, "-O3", "-Wno-everything",
                                         "-Werror=return-type", "-Werror=c++11-narrowing", SLUICE_DEVICE_FLAGS});
      }

      std::string identity() const override {
        int version = 0;
        static_cast<void>(hipRuntimeGetVersion(&version));
        return fmt::format("hipRTC {}\n{}", version, options_);
      }

      std::string compile() const override {
        auto const headers = all_headers(program_);
        // As under NVRTC's -default-device, a function needs no mark to run on the GPU.
        auto const source = fmt::format(
            "#pragma clang force_cuda_host_device begin\n#include \"{}\"\n#pragma clang force_cuda_host_device end\n",
            entry_header);
        hiprtcProgram made = nullptr;
        auto status =
            hiprtcCreateProgram(&made, source.c_str(), "program.cu", static_cast<int>(headers.size()),
                                c_strings(headers, &Header::text).data(), c_strings(headers, &Header::name).data());
        if (status != HIPRTC_SUCCESS) throw Error("hipRTC failed: {}", hiprtcGetErrorString(status));
        std::unique_ptr<hiprtcProgram, decltype(&hiprtcDestroyProgram)> const owner(&made, &hiprtcDestroyProgram);
        status = hiprtcCompileProgram(made, static_cast<int>(options_.size()), c_strings(options_).data());
        auto binary = status == HIPRTC_SUCCESS ? fetch_bytes(made, hiprtcGetCodeSize, hiprtcGetCode) : "";
        if (!binary.empty()) return binary;
        auto const log = fetch_bytes(made, hiprtcGetProgramLogSize, hiprtcGetProgramLog);
        throw_compile_error(program_, "hip", log.empty() ? hiprtcGetErrorString(status) : log.c_str());
      }

     private:
      Program const& program_;
      std::vector<std::string> options_;
    };
  }  // namespace

  std::unique_ptr<Compiler> device_compiler(Program const& program, std::string const& architecture) {
    require_cpp(program);
    if (!architecture.starts_with("gfx"))
      throw Unavailable("'{}' is no architecture of AMD's, such as gfx942", architecture);
    return std::make_unique<HipCompiler>(program, architecture);
  }

  std::vector<std::string> built_architectures() { return {SLUICE_ARCHITECTURES}; }
}  // namespace sluice::detail
