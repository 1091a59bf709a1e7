// Takes the tracks from the best to the worst, and keeps each whose hits are all still free. It gets there in rounds:
// each track bids for its hits, those that win all of them are kept, and their rivals drop out.

#include "DataFormats/Pixel/interface/PixelHits.h"
#include "DataFormats/Pixel/interface/PixelTracks.h"
#include "HeterogeneousCore/Framework/interface/Producer.h"
#include "HeterogeneousCore/Launch/interface/Select.h"
#include "HeterogeneousCore/Table/interface/GatherRows.h"
#include "plugins/Pixel/src/Requirements.h"

namespace sluice::pixel {
  namespace {
    /// A track's quality and then its place, so that no two are equal. A track that is settled has none.
    using Bid = std::uint64_t;
    constexpr Bid no_bid = 0;
    constexpr Bid taken = UINT64_MAX;

    struct CleaningRules {
      float min_pt;
      float displaced_chi2;
      float hit_worth;
    };

    struct Auction {
      SLUICE_KERNEL void bid(Index track) const {
        for (Index const hit : hits[track]) atomic_max(highest[hit], bids[track]);
      }

      SLUICE_KERNEL void keep_if_won(Index track) const {
        for (Index const hit : hits[track]) {
          if (atomic_load(highest[hit]) != bids[track]) return;
        }
        for (Index const hit : hits[track]) atomic_store(highest[hit], taken);
        is_kept[track] = true;
      }

      /// Takes back the track's bids, and tells whether it may bid again.
      SLUICE_KERNEL bool withdraw(Index track) const {
        bool is_free = true;
        for (Index const hit : hits[track]) {
          Bid const held = atomic_load(highest[hit]);
          if (held == bids[track]) atomic_store(highest[hit], no_bid);
          is_free &= held != taken;
        }
        return is_free;
      }

      Links::ConstView const& hits;
      View<Bid> const& bids;
      View<Bid> const& highest;  ///< For each hit.
      View<bool> const& is_kept;
    };

    SLUICE_KERNEL void open_bid(Index i, PixelTracks::ConstView tracks, CleaningRules rules, Links::ConstView hits,
                                View<Bid> bids, View<Bid> highest, View<bool> is_kept) {
      Index const size = hits[i].size();
      float const quality =
          rules.hit_worth * static_cast<float>(size) - tracks.chi2[i] - min(tracks.beam_chi2[i], rules.displaced_chi2);
      // A track just below the cut keeps its hits from a worse fit of the same particle that comes out just above.
      constexpr float errors_below_cut = 2;
      bool const may_be_fast = tracks.pt[i] + errors_below_cut * tracks.pt_error[i] >= rules.min_pt;
      bool const passes = size > 0 && may_be_fast && quality > 0;
      is_kept[i] = false;
      bids[i] = passes ? Bid{bit_cast<std::uint32_t>(quality)} << 32 | static_cast<Bid>(max_index - i) : no_bid;
      if (passes) Auction{hits, bids, highest, is_kept}.bid(i);
    }

    SLUICE_KERNEL void keep_winner(Index i, Links::ConstView hits, View<Bid> bids, View<Bid> highest,
                                   View<bool> is_kept) {
      if (bids[i] != no_bid) Auction{hits, bids, highest, is_kept}.keep_if_won(i);
    }

    SLUICE_KERNEL void drop_loser(Index i, Links::ConstView hits, View<Bid> bids, View<Bid> highest,
                                  View<bool> is_kept) {
      if (bids[i] != no_bid && !Auction{hits, bids, highest, is_kept}.withdraw(i)) bids[i] = no_bid;
    }

    /// The first round leaves few tracks open, but only the device knows how many more rounds they take.
    SLUICE_KERNEL void settle_the_rest(Team<> team, View<Index const> open, Links::ConstView hits, View<Bid> bids,
                                       View<Bid> highest, View<bool> is_kept, Index max_rounds, Check settles) {
      Auction const auction{hits, bids, highest, is_kept};
      for (Index left = open.size(), rounds = 1; left > 0; ++rounds) {
        if (rounds == max_rounds) return team.once([&] { settles.fail(left); });
        team.for_each(open.size(), [&](Index k) {
          if (bids[open[k]] != no_bid) auction.bid(open[k]);
        });
        team.for_each(open.size(), [&](Index k) { keep_winner(open[k], hits, bids, highest, is_kept); });
        left = team.sum(open.size(), [&](Index k) {
          drop_loser(open[k], hits, bids, highest, is_kept);
          return bids[open[k]] != no_bid ? 1 : 0;
        });
      }
    }

    SLUICE_KERNEL void drop_slow(Index i, View<float const> pts, float min_pt, View<bool> is_kept) {
      if (pts[i] < min_pt) is_kept[i] = false;
    }

    struct PixelTrackCleaner : Producer {
      Input<PixelTracks> candidates{this, "tracks", "Tracks that may share hits"};
      Input<PixelTrackHits> candidate_hits{this, "track_hits", "Their hits"};
      Input<PixelHits> hits{this, "hits", "All hits of the event"};
      Output<PixelTracks> tracks{this, "tracks"};
      Output<PixelTrackHits> track_hits{this, "track_hits"};
      Parameter<float> min_pt{this, "min_pt", 0.6F, "The least transverse momentum of a track, in GeV"};
      Parameter<float> hit_worth{this, "hit_worth", 10, "The chi2 that a track may pay for each of its hits"};
      Parameter<float> displaced_chi2{this, "displaced_chi2", 30,
                                      "The most chi2 that a track pays for missing the beam line"};
      Parameter<Index> max_rounds{this, "max_rounds", 1000, "An event fails if its tracks take more rounds to settle"};

      void prepare() override {
        require_not_negative({&min_pt, &displaced_chi2});
        require_positive({&hit_worth});
        max_rounds.require(*max_rounds >= 1, "it must be at least 1");
      }

      void produce(ScopedContext& ctx) const override {
        auto const in = ctx.get(candidates);
        auto const links = ctx.get(candidate_hits).hits;
        auto const bids = ctx.scratch<Bid>(in.size());
        auto const highest = ctx.scratch<Bid>(ctx.get(hits).size());
        auto const is_kept = ctx.scratch<bool>(in.size());
        ctx.fill(highest, no_bid);
        ctx.launch<open_bid>(in.size(), in, CleaningRules{*min_pt, *displaced_chi2, *hit_worth}, links, bids, highest,
                             is_kept);
        ctx.launch<keep_winner>(in.size(), links, bids, highest, is_kept);
        ctx.launch<drop_loser>(in.size(), links, bids, highest, is_kept);
        auto const room = ctx.scratch<Index>(in.capacity());
        ctx.launch_teams<settle_the_rest>(
            1, select_indices(ctx, bids, room, ctx.scalar<Index>()), links, bids, highest, is_kept, *max_rounds,
            ctx.check("{} of its tracks still compete for hits after max_rounds; raise that"));
        ctx.launch<drop_slow>(in.size(), in.pt, *min_pt, is_kept);

        auto const count = ctx.scalar<Index>();
        select_indices(ctx, is_kept, room, count);
        Index const kept = co_await ctx.read(count);
        Index const most_hits = min(highest.capacity(), links.targets.capacity());
        gather_rows(ctx, room.subspan(0, kept), in, ctx.make(tracks, kept));
        gather_rows(ctx, room.subspan(0, kept), ctx.get(candidate_hits), ctx.make(track_hits, kept, most_hits));
      }
    };
  }  // namespace

  SLUICE_MODULE(PixelTrackCleaner, "Keeps the best tracks that share no hit");
}  // namespace sluice::pixel
