// The code in which a GPU's threads work together, run by threads of the host. So it is tried in warps of 64 lanes,
// which only AMD's cards have.

#include <barrier>
#include <deque>
#include <numeric>
#include <thread>

#include "HeterogeneousCore/Launch/interface/detail/TileSelect.h"
#include "test/support/Catch.h"

using namespace sluice;

namespace {
  using detail::block_threads;

  /// One block, with the functions of `Gpu`.
  template <unsigned Width>
  struct HostBlock {
    static constexpr unsigned warp_threads = Width;

    /// Calls `body(thread)` on that many of the block's threads at once.
    template <class Body>
    static void run(unsigned count, Body body) {
      block.emplace(count);
      warps.clear();
      for (unsigned first = 0; first < count; first += Width) warps.emplace_back(Width);
      std::vector<std::jthread> threads;
      threads.reserve(count);
      for (unsigned i = 0; i < count; ++i) threads.emplace_back([&body, i] { body(own = i); });
    }

    static unsigned thread_index() { return own; }
    static void sync_block() { block->arrive_and_wait(); }  // NOLINT(bugprone-unchecked-optional-access)
    static void sync_warp() { warps[own / Width].arrive_and_wait(); }

    template <class T>
    static T shuffle(T value, unsigned lane) {
      return static_cast<T>(exchange(value, [&](auto const* lanes) { return lanes[lane % Width]; }));
    }
    template <class T>
    static T shuffle_up(T value, unsigned distance) {
      return shuffle(value, own % Width < distance ? own : own - distance);
    }
    static auto ballot(bool vote) {
      using Votes = std::conditional_t<Width == 64, std::uint64_t, std::uint32_t>;
      return static_cast<Votes>(exchange(static_cast<std::uint64_t>(vote) << own % Width, [](auto const* lanes) {
        return std::accumulate(lanes, lanes + Width, std::uint64_t{0});
      }));
    }

    template <class T>
    static T& block_shared() {
      static T memory;
      return memory;
    }

   private:
    template <class Pick>
    static std::uint64_t exchange(std::uint64_t value, Pick pick) {
      offered[own] = value;
      sync_warp();
      auto const picked = pick(offered + (own - own % Width));
      sync_warp();
      return picked;
    }

    static inline thread_local unsigned own = 0;
    static inline std::optional<std::barrier<>> block;
    static inline std::deque<std::barrier<>> warps;
    static inline std::uint64_t offered[block_threads];
  };

  /// Two warps that are teams of their own, or a whole block.
  template <class Block>
  std::pair<unsigned, unsigned> team_and_threads(bool is_block) {
    if (is_block) return {block_threads, block_threads};
    return {Block::warp_threads, 2 * Block::warp_threads};
  }
}  // namespace

TEMPLATE_TEST_CASE("a team's float sum has the host's bits in warps of any width", "", HostBlock<32>, HostBlock<64>) {
  auto const sizes = team_and_threads<TestType>(GENERATE(false, true));
  Index const size = GENERATE(1, 33, 65, 200, 777);
  auto value = [](Index i) { return static_cast<float>(i * 7919 % 1013 - 500) / static_cast<float>(i + 3); };
  std::vector<float> sums(sizes.second);
  TestType::run(sizes.second, [&](unsigned thread) {
    sums[thread] = detail::TeamThreads<TestType>{sizes.first}.reduce(size, value, Sum(), 0.0F);
  });
  CHECK(sums == std::vector(sizes.second, detail::reduce_on_host<float>(size, value, Sum(), nullptr)));
}

TEMPLATE_TEST_CASE("a team's threads get their prefix sums in warps of any width", "", HostBlock<32>, HostBlock<64>) {
  auto const sizes = team_and_threads<TestType>(GENERATE(false, true));
  std::vector<std::pair<unsigned, unsigned>> found(sizes.second);
  TestType::run(sizes.second, [&](unsigned thread) {
    detail::TeamThreads<TestType> const team{sizes.first};
    found[thread].first = team.prefix(2 * team.rank() + 1, found[thread].second);
  });
  // The odd numbers add up to the squares.
  for (unsigned thread = 0; thread < sizes.second; ++thread) {
    unsigned const rank = thread % sizes.first;
    CHECK(found[thread] == std::pair(rank * rank, sizes.first * sizes.first));
  }
}

TEMPLATE_TEST_CASE("a warp of any width packs what a selection keeps, in order", "", HostBlock<32>, HostBlock<64>) {
  Index const end = GENERATE(6, 70, 5 + 512, 700);
  auto const keep = [](Index i) { return i * i % 7 < 2; };
  std::vector<Index> expected;
  for (Index i = 5; i < end; ++i) {
    if (keep(i)) expected.push_back(-i);
  }
  std::vector<Index> packed(expected.size());
  std::vector<Index> counts(TestType::warp_threads);
  TestType::run(TestType::warp_threads, [&](unsigned lane) {
    counts[lane] = detail::pack_by_warp<TestType>(
        static_cast<Index>(lane), 5, end, keep, [](Index i) { return -i; }, packed.data());
  });
  CHECK(packed == expected);
  CHECK(counts == std::vector(TestType::warp_threads, static_cast<Index>(expected.size())));
}
