#include "HeterogeneousCore/Jit/src/ProgramCache.h"

#include <cstdlib>
#include <list>
#include <mutex>
#include <unordered_map>

#include "HeterogeneousCore/Jit/src/DiskCache.h"
#include "HeterogeneousCore/Jit/src/LoadProgram.h"
#include "HeterogeneousCore/Utilities/interface/Excerpt.h"
#include "HeterogeneousCore/Utilities/interface/detail/ByteCount.h"

namespace sluice::detail {
  namespace {
    constexpr std::uint64_t default_disk_bytes = std::uint64_t{256} << 20;
    constexpr std::uint64_t default_memory_bytes = std::uint64_t{64} << 20;

    std::string_view variable(char const* name) {
      auto const* const value = std::getenv(name);
      return value ? value : "";
    }

    std::uint64_t size_limit(char const* name, std::uint64_t otherwise) {
      auto const text = variable(name);
      if (text.empty()) return otherwise;
      if (auto const bytes = parse_byte_count(text)) return *bytes;
      throw ConfigError("{} is {}; it must be a size like 4096, 64MiB or 1.5GB", name, excerpt(text));
    }

    std::filesystem::path cache_folder() {
      using std::filesystem::path;
      if (auto const chosen = variable("SLUICE_CACHE_DIR"); !chosen.empty()) return absolute(path(chosen));
      // The XDG rules ignore a relative path.
      if (path const caches = variable("XDG_CACHE_HOME"); caches.is_absolute()) return caches / "sluice";
      if (path const home = variable("HOME"); home.is_absolute()) return home / ".cache" / "sluice";
      return {};
    }

    DiskCache disk_cache() { return {cache_folder(), size_limit("SLUICE_CACHE_BYTES", default_disk_bytes)}; }

    class MemoryCache {
     public:
      struct Slot {
        std::string key;
        std::size_t counted_bytes = 0;

        std::mutex filling;  ///< Guards the rest.
        std::string binary;
        std::shared_ptr<KernelInfo const> kernel;
      };

      /// The key's slot, which may be new and empty, and is now the latest used.
      std::shared_ptr<Slot> use(std::string key) {
        std::scoped_lock const lock(mutex_);
        if (auto const found = places_.find(key); found != places_.end()) {
          slots_.splice(slots_.begin(), slots_, found->second);
        } else {
          auto& slot = *slots_.emplace_front(std::make_shared<Slot>());
          slot.key = std::move(key);
          slot.counted_bytes = slot.key.size();
          bytes_ += slot.counted_bytes;
          places_.emplace(slot.key, slots_.begin());
        }
        return slots_.front();
      }

      void count(Slot& slot, bool was_compiled) {
        std::scoped_lock const lock(mutex_);
        ++(was_compiled ? counts_.compiled : counts_.cached);
        auto const found = places_.find(slot.key);
        if (found == places_.end() || found->second->get() != &slot) return;
        bytes_ -= std::exchange(slot.counted_bytes, slot.key.size() + slot.binary.size());
        bytes_ += slot.counted_bytes;
      }

      void trim(std::uint64_t limit_bytes) {
        Slots dropped;  // Unloading can wait for a GPU, so it comes after the lock.
        std::scoped_lock const lock(mutex_);
        while (bytes_ > limit_bytes) {
          bytes_ -= slots_.back()->counted_bytes;
          places_.erase(slots_.back()->key);
          dropped.splice(dropped.end(), slots_, std::prev(slots_.end()));
        }
      }

      JitCounts counts() {
        std::scoped_lock const lock(mutex_);
        return counts_;
      }

     private:
      using Slots = std::list<std::shared_ptr<Slot>>;

      std::mutex mutex_;
      Slots slots_;  ///< The latest used comes first.
      std::unordered_map<std::string_view, Slots::iterator> places_;
      std::uint64_t bytes_ = 0;
      JitCounts counts_;
    };

    /// It is never destroyed, since the driver may have gone by then.
    MemoryCache& memory_cache() {
      static auto& cache = *new MemoryCache;
      return cache;
    }
  }  // namespace

  CacheAnswer cached_program(Program const& program, Compiler const& compiler, std::optional<Device> device) {
    auto const limit_bytes = size_limit("SLUICE_CACHE_MEMORY_BYTES", default_memory_bytes);
    auto const slot = memory_cache().use(cache_key(program, compiler));
    CacheAnswer answer{nullptr, false};
    {
      std::scoped_lock const lock(slot->filling);
      if (slot->binary.empty()) {
        slot->binary = disk_cache().get(slot->key, [&] {
          answer.was_compiled = true;
          return compiler.compile();
        });
      }
      memory_cache().count(*slot, answer.was_compiled);
      if (device && !slot->kernel) slot->kernel = load_program(program, slot->binary, *device);
      answer.kernel = slot->kernel;
    }
    memory_cache().trim(limit_bytes);
    return answer;
  }
}  // namespace sluice::detail

namespace sluice::jit_cache {
  Status status() {
    auto status = detail::disk_cache().status();
    auto const counts = detail::memory_cache().counts();
    status.compiled = counts.compiled;
    status.cached = counts.cached;
    return status;
  }

  void clear() {
    detail::memory_cache().trim(0);
    detail::disk_cache().clear();
  }
}  // namespace sluice::jit_cache
