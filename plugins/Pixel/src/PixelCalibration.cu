#include "DataFormats/Pixel/interface/PixelCells.h"
#include "DataFormats/Pixel/interface/PixelConditions.h"
#include "DataFormats/Pixel/interface/PixelGeometry.h"
#include "HeterogeneousCore/Framework/interface/Producer.h"
#include "HeterogeneousCore/Launch/interface/Scan.h"
#include "HeterogeneousCore/Launch/interface/Sort.h"

namespace sluice::pixel {
  namespace {
    /// Numbers all pixels of the detector, in the order of the digis.
    struct Addresses {
      std::uint32_t channels_u;
      std::uint32_t channels_v;
    };

    SLUICE_KERNEL void address_cell(Index i, PixelCells::ConstView cells, View<PixelModule const> modules,
                                    Addresses space, Check has_module, Check has_channel, View<std::uint32_t> out) {
      Index const module = cells.module[i];
      if (!has_module.require(module < modules.size(), module)) return;
      has_channel.require(cells.u[i] < modules[module].channels_u && cells.v[i] < modules[module].channels_v, module);
      out[i] = (module * space.channels_u + cells.u[i]) * space.channels_v + cells.v[i];
    }

    /// Whole electrons add up alike in any order.
    SLUICE_KERNEL std::int64_t electrons(float gain, float value, bool& is_in_range) {
      float const charge = floor(gain * value + 0.5F);
      is_in_range &= abs(charge) < 0x1p31F;
      return saturating_cast<std::int32_t>(charge);
    }

    /// If place `i` of the sorted order is the first of its pixel, calls `f(cell)` for each of that pixel's cells.
    template <class F>
    SLUICE_KERNEL bool for_each_cell_of_pixel(Index i, View<Index const> const& order,
                                              View<std::uint32_t const> const& addresses, F f) {
      auto const address = addresses[order[i]];
      if (i > 0 && addresses[order[i - 1]] == address) return false;
      for (; i < order.size() && addresses[order[i]] == address; ++i) f(order[i]);
      return true;
    }

    /// The first of a pixel's cells, in sorted order, gets the charge of them all.
    SLUICE_KERNEL void sum_pixel(Index i, View<Index const> order, View<std::uint32_t const> addresses,
                                 PixelCells::ConstView cells, PixelGains::ConstView gains, Index threshold, Check fits,
                                 View<Index> charges, View<bool> is_digi) {
      is_digi[i] = false;
      Index const module = cells.module[order[i]];
      bool is_in_range = true;
      std::int64_t charge = -electrons(gains.gain[module], gains.pedestal[module], is_in_range);
      auto const add = [&](Index cell) { charge += electrons(gains.gain[module], cells.value[cell], is_in_range); };
      if (!for_each_cell_of_pixel(i, order, addresses, add)) return;
      if (!fits.require(is_in_range && charge <= max_index, order[i]) || charge < threshold) return;
      charges[i] = static_cast<Index>(charge);
      is_digi[i] = true;
    }

    SLUICE_KERNEL void write_digi(Index i, View<Index const> order, View<std::uint32_t const> addresses,
                                  PixelCells::ConstView cells, View<Index const> charges, View<bool const> is_digi,
                                  View<Index const> places, PixelDigis::View out, CellDigis::View of_cells) {
      Index const digi = is_digi[i] ? places[i] : -1;
      for_each_cell_of_pixel(i, order, addresses, [&](Index cell) { of_cells.digi[cell] = digi; });
      if (digi < 0) return;
      Index const cell = order[i];
      out.module[digi] = cells.module[cell];
      out.u[digi] = cells.u[cell];
      out.v[digi] = cells.v[cell];
      out.charge[digi] = charges[i];
    }

    struct PixelCalibration : Producer {
      Input<PixelCells> cells{this, "cells", "What was read out"};
      Input<PixelGeometry> geometry{this, "geometry", "The modules"};
      Input<PixelGains> gains{this, "gains", "Those of each module"};
      Output<PixelDigis> digis{this, "digis"};
      Output<CellDigis> of_cells{this, "of_cells"};
      Parameter<Index> threshold{this, "threshold", 0, "The least charge of a pixel, in electrons"};

      void prepare() override { threshold.require(*threshold >= 0, "it cannot be negative"); }

      void produce(ScopedContext& ctx) const override {
        auto const in = ctx.get(cells);
        auto const& detector = ctx.get(geometry);
        check_limits(detector, ctx.get(gains).capacity());

        auto const addresses = ctx.scratch<std::uint32_t>(in.size());
        Addresses const space{static_cast<std::uint32_t>(detector.channels_u),
                              static_cast<std::uint32_t>(detector.channels_v)};
        ctx.launch<address_cell>(in.size(), in, detector.modules, space,
                                 ctx.check("a cell is on module {}, which the geometry lacks"),
                                 ctx.check("a cell lies outside the channels of module {}"), addresses);
        auto const order = sort_indices(ctx, addresses, ctx.scratch<Index>(in.size()));

        auto const charges = ctx.scratch<Index>(in.size());
        auto const is_digi = ctx.scratch<bool>(in.size());
        auto const fits = ctx.check(
            "pixel cell {}, counted from 0, gives its pixel no charge below 2^31 electrons; "
            "check it, or lower the gain");
        ctx.launch<sum_pixel>(in.size(), order, addresses, in, ctx.get(gains), *threshold, fits, charges, is_digi);
        auto const places = ctx.scratch<Index>(in.size());
        auto const count = ctx.scalar<Index>();
        exclusive_scan(ctx, is_digi, places, count);
        ctx.launch<write_digi>(in.size(), order, addresses, in, charges, is_digi, places,
                               ctx.make(digis, size_on_device(count, in.capacity())), ctx.make(of_cells, in.size()));
      }

     private:
      static void check_limits(PixelGeometryOnDevice const& detector, Index gain_rows) {
        Index const modules = detector.modules.capacity();
        if (gain_rows != modules) throw Error("there are {} modules, but gains for {}", modules, gain_rows);
        if (max(detector.channels_u, detector.channels_v) > PixelGeometry::most_channels ||
            std::int64_t{modules} * detector.channels_u * detector.channels_v > std::int64_t{1} << 32) {
          throw Error("{} modules of up to {} by {} channels are past the limits, of {} along a side and 2^32 in all",
                      modules, detector.channels_u, detector.channels_v, PixelGeometry::most_channels);
        }
      }
    };
  }  // namespace

  SLUICE_MODULE(PixelCalibration, "Adds up the cells of each pixel, applies gains and a threshold, and sorts");
}  // namespace sluice::pixel
