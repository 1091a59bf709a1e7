#include <cuda_runtime_api.h>
#include <fmt/ranges.h>
#include <nvJitLink.h>
#include <nvrtc.h>

#include <algorithm>
#include <charconv>

#include "HeterogeneousCore/Device/interface/NvidiaLibrary.h"
#include "HeterogeneousCore/Jit/src/Compiler.h"
#include "HeterogeneousCore/Jit/src/Ptx.h"

#define LIBRARY_FUNCTION(library, name) static_cast<decltype(&(name))>((library).function(#name))
#define NVRTC(name) LIBRARY_FUNCTION(nvrtc(), nvrtc##name)
// Early releases of nvJitLink 12 export only the names that end in a version.
#define JIT_LINK(name) static_cast<decltype(&nvJitLink##name)>(jit_link().function(jit_link_symbol(#name).c_str()))

namespace sluice::detail {
  namespace {
    NvidiaLibrary const& nvrtc() {
      static auto const& library = *new NvidiaLibrary({"nvrtc", {}, "nvidia-cuda-nvrtc"});
      return library;
    }

    NvidiaLibrary const& jit_link() {
      static auto const& library = *new NvidiaLibrary({"nvJitLink", {}, "nvidia-nvjitlink"});
      return library;
    }

    std::string jit_link_symbol(char const* name) {
      return CUDART_VERSION < 13000 ? fmt::format("__nvJitLink{}_12_0", name) : fmt::format("nvJitLink{}", name);
    }

    std::string without_final_nul(std::string const& text) { return text.substr(0, text.find('\0')); }

    class CudaCompiler : public Compiler {
     public:
      CudaCompiler(Program const& program, int capability)
          : program_(program),
            capability_(capability),
            architecture_(fmt::format("-arch=sm_{}", capability)),
            options_(common_options(program)) {
        options_.insert(options_.end(), {architecture_, "-default-device", "-device-int128", "-fmad=false", "-w"});
        // A function that lacks its return.
        options_.emplace_back("--diag-error=117,940");
        if (program.linked_kind != CodeKind::cpp) options_.emplace_back("-rdc=true");
        if (program.linked_kind == CodeKind::lto_ir) options_.emplace_back("-dlto");
      }

      std::string identity() const override {
        return fmt::format("{}\n{}\n{}", nvrtc().identity(), options_,
                           program_.linked_kind == CodeKind::cpp ? "" : jit_link().identity());
      }

      std::string compile() const override {
        check_support();
        auto entry = compile_entry();
        if (program_.linked_kind == CodeKind::cpp) return entry;
        if (program_.linked_kind == CodeKind::ptx) {
          return link({{NVJITLINK_INPUT_CUBIN, entry}, {NVJITLINK_INPUT_PTX, program_.linked + '\0'}});
        }
        auto const ptx = link({{NVJITLINK_INPUT_LTOIR, entry}, {NVJITLINK_INPUT_LTOIR, program_.linked}});
        find_call(program_, ptx);
        return link({{NVJITLINK_INPUT_PTX, ptx}});
      }

     private:
      void check_support() const {
        int count = 0;
        NVRTC(GetNumSupportedArchs)(&count);
        std::vector<int> supported(count);
        NVRTC(GetSupportedArchs)(supported.data());
        if (std::ranges::count(supported, capability_) == 0) {
          throw Unavailable("this NVRTC does not compile for sm_{}, only for {}", capability_,
                            fmt::join(supported, ", "));
        }
      }

      std::string compile_entry() const {
        auto const headers = all_headers(program_);
        nvrtcProgram made = nullptr;
        auto status = NVRTC(CreateProgram)(&made, fmt::format("#include \"{}\"\n", entry_header).c_str(), "program.cu",
                                           static_cast<int>(headers.size()), c_strings(headers, &Header::text).data(),
                                           c_strings(headers, &Header::name).data());
        if (status != NVRTC_SUCCESS) throw Error("NVRTC failed: {}", NVRTC(GetErrorString)(status));
        auto const destroy = NVRTC(DestroyProgram);
        std::unique_ptr<nvrtcProgram, decltype(destroy)> const owner(&made, destroy);

        auto options = c_strings(options_);
        int major = 0;
        int minor = 0;
        NVRTC(Version)(&major, &minor);
        // Its own cache would only repeat this one, and would start the driver.
        if (std::pair(major, minor) >= std::pair(12, 9)) options.push_back("--no-cache");
        // The working directory must not stand in for a header that the cache's key lacks.
        options.push_back("--no-source-include");
        status = NVRTC(CompileProgram)(made, static_cast<int>(options.size()), options.data());
        auto binary = status != NVRTC_SUCCESS ? std::string()
                      : program_.linked_kind == CodeKind::lto_ir
                          ? fetch_bytes(made, NVRTC(GetLTOIRSize), NVRTC(GetLTOIR))
                          : fetch_bytes(made, NVRTC(GetCUBINSize), NVRTC(GetCUBIN));
        if (!binary.empty()) return binary;
        auto const log = without_final_nul(fetch_bytes(made, NVRTC(GetProgramLogSize), NVRTC(GetProgramLog)));
        throw_compile_error(program_, "cuda", log.empty() ? NVRTC(GetErrorString)(status) : log);
      }

      /// Gives PTX for LTO-IR, and otherwise a cubin.
      std::string link(std::vector<std::pair<nvJitLinkInputType, std::string>> const& parts) const {
        bool const is_lto = parts.front().first == NVJITLINK_INPUT_LTOIR;
        std::vector options{architecture_.c_str(), "-Xptxas=-fmad=false"};
        if (is_lto) options.insert(options.end(), {"-lto", "-ptx", "-fma=0"});
        nvJitLinkHandle linker = nullptr;
        auto status = JIT_LINK(Create)(&linker, options.size(), options.data());
        auto const destroy = JIT_LINK(Destroy);
        std::unique_ptr<nvJitLinkHandle, decltype(destroy)> const owner(linker ? &linker : nullptr, destroy);
        for (auto const& [type, bytes] : parts) {
          if (status == NVJITLINK_SUCCESS) status = JIT_LINK(AddData)(linker, type, bytes.data(), bytes.size(), "code");
        }
        if (status == NVJITLINK_SUCCESS) status = JIT_LINK(Complete)(linker);
        auto log =
            linker ? without_final_nul(fetch_bytes(linker, JIT_LINK(GetErrorLogSize), JIT_LINK(GetErrorLog))) : "";
        // It may log a missing function, and yet report success.
        if (status == NVJITLINK_SUCCESS && log.empty()) {
          auto linked = is_lto ? fetch_bytes(linker, JIT_LINK(GetLinkedPtxSize), JIT_LINK(GetLinkedPtx))
                               : fetch_bytes(linker, JIT_LINK(GetLinkedCubinSize), JIT_LINK(GetLinkedCubin));
          if (!linked.empty()) return linked;
        }
        if (log.empty()) log = fmt::format("nvJitLink failed with status {}", static_cast<int>(status));
        throw_compile_error(program_, "cuda", log);
      }

      Program const& program_;
      int capability_;
      std::string architecture_;
      std::vector<std::string> options_;
    };
  }  // namespace

  std::unique_ptr<Compiler> device_compiler(Program const& program, std::string const& architecture) {
    int capability = 0;
    if (architecture.starts_with("sm_"))
      std::from_chars(&architecture[3], &architecture[architecture.size()], capability);
    if (capability == 0) throw Unavailable("'{}' is no architecture of NVIDIA's, such as sm_90", architecture);
    return std::make_unique<CudaCompiler>(program, capability);
  }

  std::vector<std::string> built_architectures() { return {SLUICE_ARCHITECTURES}; }
}  // namespace sluice::detail
