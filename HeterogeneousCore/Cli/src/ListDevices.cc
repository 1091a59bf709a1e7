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
      if (device.capabilities().runs_device_code) {
        print_row("multiprocessors", fmt::format("{}, each with {} threads in warps of {}", properties.multiprocessors,
                                                 properties.threads_per_multiprocessor, properties.warp_size));
        print_row("block", fmt::format("up to {} threads", properties.threads_per_block));
        print_row("shared memory",
                  fmt::format("{} per block, {} per multiprocessor", size_text(properties.shared_bytes_per_block),
                              size_text(properties.shared_bytes_per_multiprocessor)));
        print_row("L2 cache", size_text(properties.l2_cache_bytes));
        if (!properties.bus_id.empty()) print_row("PCI bus", properties.bus_id);
      } else if (device.warp_size() > 1) {
        print_row("warp", fmt::format("{} threads", device.warp_size()));
      }
      auto const& limits = properties.limits;
      if (limits.stack_bytes) print_row("stack_bytes", size_text(*limits.stack_bytes));
      if (limits.heap_bytes) print_row("heap_bytes", size_text(*limits.heap_bytes));
      if (limits.printf_bytes) print_row("printf_bytes", size_text(*limits.printf_bytes));
    }
  }  // namespace

  void list_devices() {
    for (auto const backend : all_backends) {
      auto const name = name_of(backend);
      auto const capabilities = capabilities_of(backend);
      int const count = device_count(backend);
      if (!capabilities.runs_device_code) {
        Device const device(backend);
        fmt::print("{:<12}{}{}\n", name, count > 1 ? fmt::format("{} devices, each ", count) : "",
                   device.description());
        print_properties(device);
        continue;
      }
      if (count == 0) fmt::print("{:<12}none: {}\n", name, why_unavailable(backend));
      for (int index = 0; index < count; ++index) {
        Device const device(backend, index);
        auto const why = detail::why_unusable(device);
        fmt::print("{:<12}{}{}\n", fmt::format("{} {}", name, index), device.description(),
                   why.empty() ? "" : "; unusable: " + why);
        if (why.empty()) print_properties(device);
      }
      if (auto const caveat = caveat_of(backend); backend == gpu_backend() && !caveat.empty())
        print_row("note", std::string(caveat));
    }
  }
}  // namespace sluice::cli
