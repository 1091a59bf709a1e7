#pragma once

#include <bit>
#include <cstdint>

#include "HeterogeneousCore/Launch/interface/detail/AlgorithmSupport.h"

// Lets a scan read its input once. Each team takes a tile, posts the tile's sum on a board, and adds up what the teams
// before it have posted (Merrill and Garland's decoupled look-back).

namespace sluice::detail {
  /// The board's first word counts the tiles that teams have taken. Then come the posts, each with a word for every 32
  /// bits of its sum. Each word also says what kind of sum it is part of, so no fence is needed.
  using TileWord = std::uint64_t;

  enum class Posted : std::uint32_t { nothing, own_sum, running_sum };

  /// The member `look_back` of a team's shared memory.
  template <class T>
  struct LookBack {
    static constexpr Index window = 128;  ///< The posts that are read at a time.
    static constexpr Index words_per_post = sizeof(T) / sizeof(std::uint32_t);

    T posts[window];
    Index nearest_running_sum;
    Index tile;
  };

  /// A shorter input takes one team and no board.
  inline bool scans_by_tiles(Launcher const& launcher, Capacity capacity) {
    constexpr Index longest_without_tiles = 4096;
    return !has_serial_teams(launcher) && capacity.largest() > longest_without_tiles;
  }

  struct Tiles {
    Index length;
    Capacity count;
    DeviceSpan<TileWord> board;
  };

  /// For sums of type `T`. An input that cannot fill a GPU gets shorter tiles, which finish sooner.
  template <class T>
  Tiles prepare_tiles(Launcher& launcher, Capacity capacity, Index longest_tile) {
    constexpr Index enough_tiles = 128;
    auto const short_tile = static_cast<Index>(std::bit_floor(static_cast<unsigned>(longest_tile) / 2));
    Index const length = capacity.largest() < enough_tiles * longest_tile ? short_tile : longest_tile;
    auto const count = pieces_of(capacity, length, 1);
    auto const board = launcher.scratch<TileWord>(
        map_rising(count, [](Index tiles) { return 1 + tiles * LookBack<T>::words_per_post; }));
    launcher.fill(board, 0);
    return {length, count, board};
  }

  inline constexpr Index no_tile = -1;

  /// Teams start in any order, so they take their tiles as they come. An empty input has one tile.
  template <class Shared>
  SLUICE_KERNEL Index take_tile(Team<Shared> team, View<TileWord> board, Index size, Index length) {
    if (team.index() > 0 && team.index() * length >= size) return no_tile;
    Index& tile = team.shared().look_back.tile;
    team.once([&] { tile = static_cast<Index>(atomic_add(board[0], 1)); });
    return tile;
  }

  template <class T>
  SLUICE_KERNEL void post_sum(View<TileWord> board, Index tile, Posted kind, T sum) {
    for (Index word = 0; word < LookBack<T>::words_per_post; ++word) {
      auto const part = static_cast<std::uint32_t>(static_cast<TileWord>(sum) >> (32 * word));
      atomic_store(board[1 + tile * LookBack<T>::words_per_post + word], static_cast<TileWord>(kind) << 32 | part);
    }
  }

  /// Gives `nothing` also while a post is half replaced.
  template <class T>
  SLUICE_KERNEL Posted read_post(View<TileWord> board, Index tile, T& sum) {
    Index const first = 1 + tile * LookBack<T>::words_per_post;
    TileWord const low = atomic_load(board[first]);
    TileWord const high = LookBack<T>::words_per_post == 2 ? atomic_load(board[first + 1]) : low;
    sum = static_cast<T>(high << 32 | static_cast<std::uint32_t>(low));
    return low >> 32 == high >> 32 ? static_cast<Posted>(low >> 32) : Posted::nothing;
  }

  /// The sum of all earlier tiles. Their teams have started, and post before they wait, so the wait here ends.
  template <class T, class Shared>
  SLUICE_KERNEL T sum_before_tile(Team<Shared> team, View<TileWord> board, Index tile, T own_sum) {
    LookBack<T>& shared = team.shared().look_back;
    team.once([&] {
      post_sum(board, tile, tile == 0 ? Posted::running_sum : Posted::own_sum, own_sum);
      shared.nearest_running_sum = LookBack<T>::window;
    });
    if (tile == 0) return 0;
    T before = 0;
    for (Index end = tile;; end -= LookBack<T>::window) {
      team.for_each(min(end, Index{LookBack<T>::window}), [&](Index back) {
        T sum;
        Posted kind = Posted::nothing;
        while (kind == Posted::nothing) kind = read_post(board, end - 1 - back, sum);
        shared.posts[back] = sum;
        if (kind == Posted::running_sum) atomic_min(shared.nearest_running_sum, back);
      });
      Index const nearest = shared.nearest_running_sum;
      before += team.sum(min(nearest + 1, Index{LookBack<T>::window}), [&](Index back) { return shared.posts[back]; });
      if (nearest < LookBack<T>::window) break;
    }
    team.once([&] { post_sum<T>(board, tile, Posted::running_sum, before + own_sum); });
    return before;
  }
}  // namespace sluice::detail
