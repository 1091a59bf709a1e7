#include <fmt/format.h>

#include "HeterogeneousCore/Cli/src/Commands.h"
#include "HeterogeneousCore/Device/interface/Device.h"

namespace sluice::cli {
  namespace {
    std::string size_text(std::size_t bytes) {
      auto amount = static_cast<double>(bytes);
      for (char const* const unit : {"B", "KiB", "MiB", "GiB"}) {
        if (amount < 1024) return fmt::format("{:.4g} {}", amount, unit);
        amount /= 1024;
      }
      return fmt::format("{:.4g} TiB", amount);
    }

    void print_row(std::string_view name, std::string const& value) { fmt::print("{:<12}{:<17}{}\n", "", name, value); }

    void print_properties(Device device) {
      auto const properties = device.properties();
      print_row("memory", size_text(properties.memory_bytes));
      if (device.backend() == Backend::cuda) {
        print_row("multiprocessors", fmt::format("{}, each with {} threads in warps of {}", properties.multiprocessors,
                                                 properties.threads_per_multiprocessor, properties.warp_size));
        print_row("block", fmt::format("up to {} threads", properties.threads_per_block));
        print_row("shared memory",
                  fmt::format("{} per block, {} per multiprocessor", size_text(properties.shared_bytes_per_block),
                              size_text(properties.shared_bytes_per_multiprocessor)));
        print_row("L2 cache", size_text(properties.l2_cache_bytes));
        print_row("PCI bus", properties.bus_id);
      }
      auto const& limits = properties.limits;
      if (limits.stack_bytes) print_row("stack_bytes", size_text(*limits.stack_bytes));
      if (limits.heap_bytes) print_row("heap_bytes", size_text(*limits.heap_bytes));
      if (limits.printf_bytes) print_row("printf_bytes", size_text(*limits.printf_bytes));
    }
  }  // namespace

  void list_devices() {
    Device const cpu(Backend::cpu);
    fmt::print("{:<12}{}\n", "cpu", cpu.description());
    print_properties(cpu);
    if (device_count(Backend::cuda) == 0) fmt::print("{:<12}none: {}\n", "cuda", why_unavailable(Backend::cuda));
    for (int index = 0; index < device_count(Backend::cuda); ++index) {
      Device const device(Backend::cuda, index);
      auto const why = detail::why_unusable(device);
      fmt::print("cuda {:<7}{}{}\n", index, device.description(), why.empty() ? "" : "; unusable: " + why);
      if (why.empty()) print_properties(device);
    }
    Device const emulated(Backend::emulated);
    fmt::print("{:<12}{} devices, each {}\n", "emulated", device_count(Backend::emulated), emulated.description());
    print_properties(emulated);
  }
}  // namespace sluice::cli
