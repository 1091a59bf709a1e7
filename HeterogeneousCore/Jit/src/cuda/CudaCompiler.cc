#include <fmt/ranges.h>
#include <nvJitLink.h>
#include <nvrtc.h>

#include <algorithm>

#include "HeterogeneousCore/Device/interface/NvidiaLibrary.h"
#include "HeterogeneousCore/Jit/src/Compiler.h"
#include "HeterogeneousCore/Jit/src/Ptx.h"

#define LIBRARY_FUNCTION(library, name) static_cast<decltype(&(name))>((library).function(#name))
#define NVRTC(name) LIBRARY_FUNCTION(nvrtc(), nvrtc##name)
#define JIT_LINK(name) LIBRARY_FUNCTION(jit_link(), nvJitLink##name)

namespace sluice::detail {
  namespace {
#ifdef SLUICE_CUDA_ARCHITECTURE
    constexpr int built_for = SLUICE_CUDA_ARCHITECTURE;
#else
    constexpr int built_for = 90;
#endif

    NvidiaLibrary const& nvrtc() {
      static auto const& library = *new NvidiaLibrary({"nvrtc", {}, "nvidia-cuda-nvrtc"});
      return library;
    }

    NvidiaLibrary const& jit_link() {
      static auto const& library = *new NvidiaLibrary({"nvJitLink", {}, "nvidia-nvjitlink"});
      return library;
    }

    template <class Items, class Text = std::identity>
    std::vector<char const*> c_strings(Items const& items, Text text = {}) {
      std::vector<char const*> pointers(items.size());
      std::ranges::transform(items, pointers.begin(),
                             [&](auto const& item) { return std::invoke(text, item).c_str(); });
      return pointers;
    }

    /// Both libraries hand bytes over in two calls, and call success 0. Empty if either fails.
    template <class Handle, class GetSize, class Get>
    std::string fetch(Handle handle, GetSize get_size, Get get) {
      std::size_t size = 0;
      if (get_size(handle, &size) != 0) return {};
      std::string bytes(size, '\0');
      return size > 0 && get(handle, bytes.data()) == 0 ? bytes : std::string();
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
        auto binary = status != NVRTC_SUCCESS                    ? std::string()
                      : program_.linked_kind == CodeKind::lto_ir ? fetch(made, NVRTC(GetLTOIRSize), NVRTC(GetLTOIR))
                                                                 : fetch(made, NVRTC(GetCUBINSize), NVRTC(GetCUBIN));
        if (!binary.empty()) return binary;
        auto const log = without_final_nul(fetch(made, NVRTC(GetProgramLogSize), NVRTC(GetProgramLog)));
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
        auto log = linker ? without_final_nul(fetch(linker, JIT_LINK(GetErrorLogSize), JIT_LINK(GetErrorLog))) : "";
        // It may log a missing function, and yet report success.
        if (status == NVJITLINK_SUCCESS && log.empty()) {
          auto linked = is_lto ? fetch(linker, JIT_LINK(GetLinkedPtxSize), JIT_LINK(GetLinkedPtx))
                               : fetch(linker, JIT_LINK(GetLinkedCubinSize), JIT_LINK(GetLinkedCubin));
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

  std::unique_ptr<Compiler> cuda_compiler(Program const& program, int compute_capability) {
    return std::make_unique<CudaCompiler>(program, compute_capability != 0 ? compute_capability : built_for);
  }
}  // namespace sluice::detail
