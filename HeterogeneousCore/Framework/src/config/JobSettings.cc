#include "HeterogeneousCore/Framework/src/config/JobSettings.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <numeric>
#include <set>

#include "HeterogeneousCore/Device/interface/detail/Topology.h"
#include "HeterogeneousCore/Framework/interface/detail/Registry.h"
#include "HeterogeneousCore/Framework/src/config/ApplySettings.h"

#include "HeterogeneousCore/Utilities/interface/detail/ByteCount.h"

namespace sluice::detail {
  namespace {
    constexpr int most_threads = 1024;
    constexpr int most_lanes = 4096;
    constexpr std::uint64_t most_shards = 1'000'000;
    constexpr int largest_batch = 1 << 20;
    constexpr int largest_stack = 512 << 10;  // All the local memory that CUDA gives a thread.

    struct BatchSize {
      Index events;
      std::size_t bytes;
    };

    // A device needs enough work to hide the cost of a launch; a CPU wants a batch's products to stay in its cache.
    constexpr BatchSize device_batch{1024, std::size_t{8} << 20};
    constexpr BatchSize cpu_batch{64, std::size_t{128} << 10};
    // Someone who chooses the count should get it, as far as memory allows.
    constexpr std::size_t bytes_for_chosen_count = std::size_t{64} << 20;

    /// Threads stay near their devices, so those further away would only crowd them.
    int default_threads(std::vector<Device> const& devices, NodeShare share) {
      int const usable = usable_threads(share.count);
      std::set<unsigned> near;
      for (auto const device : devices) {
        auto const cpus = cpus_near(device);
        if (cpus.empty()) return usable;
        near.insert(cpus.begin(), cpus.end());
      }
      return std::min(usable, static_cast<int>(near.size()));
    }

    template <class T>
    void require_count(Parameter<T> const& count, std::int64_t most) {
      count.require(!count.is_set() || (*count >= 1 && *count <= most), fmt::format("it must be from 1 to {}", most));
    }

    std::optional<std::size_t> if_set(Parameter<std::int64_t> const& bytes) {
      return bytes.is_set() ? std::optional<std::size_t>(*bytes) : std::nullopt;
    }

    Section with_bytes_as_numbers(Section section) {
      for (auto& [key, setting] : section.settings) {
        auto const* const text = std::get_if<std::string>(&setting.value);
        if (!text || !(key.ends_with("_bytes") || key == "memory_limit")) continue;
        auto const bytes = parse_byte_count(*text);
        if (!bytes) {
          throw ConfigError("{}: job: {} must be a number of bytes, or a size like 64MiB or 2GB, not '{}'",
                            setting.origin, key, *text);
        }
        setting.value = *bytes;
      }
      return section;
    }
  }  // namespace

  JobSettings::JobSettings(Section const& section) {
    apply_settings(with_bytes_as_numbers(section), *this, "job");
    backend_.require(*backend_ == "auto" || backend_named(*backend_),
                     "it must be auto, cpu, cuda, hip, sycl or emulated");
    devices_.require(std::ranges::all_of(*devices_, [](int index) { return index >= 0; }), "devices count from 0");
    require_count(threads_, most_threads);
    require_count(lanes_, most_lanes);
    require_count(batch_, largest_batch);
    require_count(batch_bytes_, INT64_MAX);
    require_count(stack_bytes_, largest_stack);
    require_count(heap_bytes_, INT64_MAX);
    require_count(printf_bytes_, INT64_MAX);
    for (auto const* const amount : {&events_, &seed_, &reserve_device_bytes_, &reserve_pinned_bytes_}) {
      amount->require(**amount >= 0, "it cannot be negative");
    }
    on_error_.require(*on_error_ == "stop" || *on_error_ == "skip", "it must be stop or skip");
    recording_.require(*recording_ == "auto" || *recording_ == "per_event", "it must be auto or per_event");
    chosen_shard();
    check_memory();
    load_plugins(section);
  }

  Shard JobSettings::chosen_shard() const {
    Shard shard{most_shards, 0};
    auto const* const end = shard_->data() + shard_->size();
    auto const* at = std::from_chars(shard_->data(), end, shard.index).ptr;
    if (at != end && *at == '/') at = std::from_chars(at + 1, end, shard.count).ptr;
    shard_.require(at == end && shard.index < shard.count && shard.count <= most_shards,
                   fmt::format("it must be I/N, with I from 0 to N - 1 and N at most {}", most_shards));
    return shard;
  }

  void JobSettings::check_memory() const {
    memory_.require(std::ranges::count(Execution::memory_kinds, *memory_) > 0,
                    fmt::format("it must be one of {}", fmt::join(Execution::memory_kinds, ", ")));
    require_count(memory_limit_, INT64_MAX);
    reserve_device_bytes_.require(!memory_limit_.is_set() || *reserve_device_bytes_ <= *memory_limit_,
                                  "it cannot be more than memory_limit");
    reserve_device_bytes_.require(*reserve_device_bytes_ == 0 || (*memory_ != "direct" && *memory_ != "async"),
                                  fmt::format("memory of the kind {} has no reserve", *memory_));
    memory_log_.require(!memory_log_.is_set() || (!memory_log_->empty() && *memory_log_ != "-"), "it must name a file");
  }

  std::optional<Backend> JobSettings::chosen_backend() const { return backend_named(*backend_); }

  std::optional<std::filesystem::path> JobSettings::memory_log() const {
    return memory_log_.is_set() ? std::optional(*memory_log_) : std::nullopt;
  }

  void JobSettings::load_plugins(Section const& section) const {
    module_types();  // First, so that a clash of names is laid at the user's plugin.
    for (auto const& plugin : *plugins_) {
      // Reading it as a path has put the configuration's folder before a bare name.
      bool const is_name =
          plugin.extension() != ".so" && plugin == section.settings.at("plugins").folder / plugin.filename();
      try {
        load_plugin(is_name ? find_plugin(plugin.filename()) : plugin.string());
      } catch (ConfigError const& error) {
        plugins_.require(false, error.what());
      }
    }
  }

  std::vector<Device> JobSettings::find_devices(NodeShare share) const {
    auto const named = backend_named(*backend_);
    if (devices_->empty() && share.count == 1) return {named ? Device(*named) : default_device()};
    // Whoever lists devices and has a GPU means those, so `auto` touches no other.
    auto const backend = named.value_or(gpu_backend());
    if (!named && (!capabilities_of(backend).is_automatic || device_count(backend) == 0)) return {Device::host()};
    int const count = device_count(backend);
    auto indices = *devices_;
    for (int const index : indices) {
      devices_.require(index < count || count == 0,
                       fmt::format("the last {} device is {}", name_of(backend), count - 1));
    }
    if (indices.empty()) {
      indices.resize(std::max(count, 1));
      std::iota(indices.begin(), indices.end(), 0);
    }
    // With more processes than devices, neighbours share one.
    Shard const own{static_cast<std::uint64_t>(share.index), static_cast<std::uint64_t>(share.count)};
    auto const first = own.begin(indices.size());
    std::vector<Device> devices;
    for (auto place = first; place < std::max(first + 1, own.end(indices.size())); ++place) {
      devices.emplace_back(backend, indices[place]);
    }
    return devices;
  }

  Execution JobSettings::resolve(NodeShare share, CpuTest const& is_faster_on_cpu) const {
    Execution execution;
    // All ranks of a machine have their share of its GPUs, whatever the size of their parts.
    bool const is_open = *backend_ == "auto" && devices_->empty() && share.count == 1 && is_faster_on_cpu;
    execution.is_too_small_for_gpu =
        is_open && is_faster_on_cpu(threads_.is_set() ? *threads_ : usable_threads(1),
                                    events_.is_set() ? std::optional<std::uint64_t>(*events_) : std::nullopt);
    execution.devices = execution.is_too_small_for_gpu ? std::vector{Device::host()} : find_devices(share);
    make_current(execution.devices.front());
    for (auto const device : execution.devices) {
      if (auto const why = why_unusable(device); !why.empty()) {
        throw DeviceError("{} device {} cannot be used: {}", name_of(device.backend()), device.index(), why);
      }
      device.set_limits({if_set(stack_bytes_), if_set(heap_bytes_), if_set(printf_bytes_)});
    }
    execution.backend_was_automatic = *backend_ == "auto";
    execution.threads = threads_.is_set() ? *threads_ : default_threads(execution.devices, share);

    bool const on_cpu = execution.devices.front().capabilities().is_host;
    auto const usual = on_cpu ? cpu_batch : device_batch;
    execution.batch = batch_.is_set() ? *batch_ : usual.events;
    execution.batch_bytes = batch_bytes_.is_set() ? *batch_bytes_
                            : batch_.is_set()     ? bytes_for_chosen_count
                                                  : usual.bytes;
    // Beyond one for each thread: lanes that wait for their turn to commit, or for a device's upload, kernels and
    // download.
    int const waiting = on_cpu ? execution.threads - 1 : 4 * static_cast<int>(execution.devices.size());
    execution.lanes = *debug_ ? 1 : lanes_.is_set() ? *lanes_ : execution.threads + waiting;
    if (!*debug_ && !lanes_.is_set() && !on_cpu) execution.spare_lanes = 3 * execution.threads / 4;
    if (events_.is_set()) execution.events = *events_;
    execution.shard = chosen_shard();
    execution.skips_failed_events = *on_error_ == "skip";
    execution.debug = *debug_;
    execution.batch_may_grow = !batch_.is_set() && !*debug_;
    execution.batch_bytes_may_grow = execution.batch_may_grow && !batch_bytes_.is_set();
    execution.records_once = *recording_ == "auto";
    execution.seed = static_cast<std::uint64_t>(*seed_);
    execution.reserve_device_bytes = static_cast<std::size_t>(*reserve_device_bytes_);
    execution.reserve_pinned_bytes = static_cast<std::size_t>(*reserve_pinned_bytes_);
    execution.memory = *memory_;
    execution.memory_limit = if_set(memory_limit_);
    execution.memory_log = memory_log();
    return execution;
  }
}  // namespace sluice::detail
