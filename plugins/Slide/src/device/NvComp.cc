#include "plugins/Slide/src/device/NvComp.h"

#include <array>
#include <numeric>

#include "HeterogeneousCore/Device/interface/NvidiaLibrary.h"

namespace sluice::slide {
  namespace {
    using Word = std::uint64_t;

    // The layouts of nvcomp/lz4.h, which a build need not have. Zeros ask for plain bytes.
    struct Options {
      std::array<int, 16> words{};
    };

    struct Library {
      explicit Library(Backend backend) : file({"nvcomp", 6, "nvidia-libnvcomp-cu13"}, backend) {}

      NvidiaLibrary file;
      int (*temporary_bytes)(std::size_t, std::size_t, Options, std::size_t*, std::size_t,
                             cudaStream_t) = file.function("nvcompBatchedLZ4CompressGetTempSize");
      int (*most_output_bytes)(std::size_t, Options,
                               std::size_t*) = file.function("nvcompBatchedLZ4CompressGetMaxOutputChunkSize");
      int (*compress)(std::byte const* const*, std::size_t const*, std::size_t, std::size_t, void*, std::size_t,
                      std::byte const* const*, std::size_t*, Options, int*,
                      cudaStream_t) = file.function("nvcompBatchedLZ4CompressAsync");
    };

    void check(int status) {
      if (status != 0) throw Error("nvCOMP failed with status {}", status);
    }

    std::byte* scratch_bytes(Launcher& launcher, std::size_t bytes) {
      auto const words = checked_size(static_cast<std::int64_t>(divide_up(bytes, sizeof(Word))));
      return reinterpret_cast<std::byte*>(launcher.scratch<Word>(words).device_pointer());
    }

    template <class T>
    DeviceSpan<T> uploaded(Launcher& launcher, std::vector<T> const& values) {
      auto const span = launcher.scratch<T>(checked_size(std::ssize(values)));
      launcher.upload(span, values);
      return span;
    }
  }  // namespace

  void require_nvcomp(Backend backend) { loaded_once<Library>(backend); }

  Lz4Blocks compress_with_nvcomp(Launcher& launcher, std::vector<std::byte const*> const& starts,
                                 std::vector<std::size_t> const& sizes) {
    auto const* const library = &loaded_once<Library>(launcher.device().backend());
    auto const count = sizes.size();
    auto const largest = std::ranges::max(sizes);
    std::size_t temporary_bytes = 0;
    std::size_t room = 0;
    check(library->temporary_bytes(count, largest, {}, &temporary_bytes, std::reduce(sizes.begin(), sizes.end()),
                                   nullptr));
    check(library->most_output_bytes(largest, {}, &room));
    room = divide_up(room, sizeof(Word)) * sizeof(Word);
    auto* const temporary = scratch_bytes(launcher, temporary_bytes);
    std::vector<std::byte const*> outputs(count, scratch_bytes(launcher, count * room));
    for (std::size_t i = 0; i < count; ++i) outputs[i] += i * room;

    auto const from = uploaded(launcher, starts);
    auto const from_sizes = uploaded(launcher, sizes);
    Lz4Blocks const to{uploaded(launcher, outputs), launcher.scratch<std::size_t>(from.size()),
                       launcher.scratch<int>(from.size())};
    launcher.fill(to.statuses, 0);
    auto const compress = [=](cudaStream_t stream) {
      check(library->compress(from.device_pointer(), from_sizes.device_pointer(), largest, count, temporary,
                              temporary_bytes, to.starts.device_pointer(), to.sizes.device_pointer(), {},
                              to.statuses.device_pointer(), stream));
    };
    launcher.native(compress, [=] { compress(nullptr); });
    return to;
  }
}  // namespace sluice::slide
