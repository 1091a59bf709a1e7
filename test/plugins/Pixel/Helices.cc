#include "test/plugins/Pixel/Helices.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <optional>
#include <random>

#include "DataFormats/Pixel/interface/PixelHits.h"
#include "DataFormats/Pixel/interface/PixelTracks.h"

namespace sluice::test {
  namespace {
    using Planar = std::complex<double>;

    constexpr double pi = std::numbers::pi;
    constexpr double hit_error = 0.01;
    /// A layer's second hit lies this much behind its first.
    constexpr float stagger = 2;

    struct Flight {
      Flight after(double path) const {
        double const chord = 2 / curvature * std::sin(curvature * path / 2);
        return {at + chord * std::polar(1.0, phi + curvature * path / 2), z + slope * path, phi + curvature * path,
                slope, curvature};
      }

      Flight at_radius(double r) const {
        Flight moved = *this;
        for (int step = 0; step < 30; ++step) moved = moved.after(r - std::abs(moved.at));
        return moved;
      }

      Planar at;
      double z;
      double phi;
      double slope;
      double curvature;
    };

    std::optional<Flight> cross(Flight const& from, PixelLayer const& layer, double depth) {
      if (layer.is_barrel) {
        auto const to = from.at_radius(layer.min_r + depth);
        return std::abs(to.z) < layer.max_z ? std::optional(to) : std::nullopt;
      }
      double const path = ((layer.min_z > 0 ? layer.min_z + depth : layer.max_z - depth) - from.z) / from.slope;
      auto const to = from.after(path);
      bool const is_inside = path > 0 && path < 300 && std::abs(to.at) > layer.min_r && std::abs(to.at) < layer.max_r;
      return is_inside ? std::optional(to) : std::nullopt;
    }

    class Simulation {
     public:
      explicit Simulation(Helices& event) : event_(&event), random_(event.settings.seed) {}

      void add_particle() {
        auto const& settings = event_->settings;
        Helices::Particle particle{.pt = settings.min_pt / uniform(0.05, 1),
                                   .eta = uniform(-settings.max_eta, settings.max_eta),
                                   .phi = uniform(-pi, pi),
                                   .d0 = normal(std::hypot(event_->beam.width, settings.d0_spread)),
                                   .z0 = normal(event_->beam.length),
                                   .charge = uniform(0, 1) < 0.5 ? 1 : -1,
                                   .chain = {},
                                   .hits = {}};
        Flight flight{Planar(0, particle.d0) * std::polar(1.0, particle.phi), particle.z0, particle.phi,
                      std::sinh(particle.eta), -particle.charge * 0.299792458e-3 * settings.tesla / particle.pt};
        double const momentum = particle.pt * std::cosh(particle.eta);
        flight = flight.at_radius(event_->geometry.pipe_radius);
        scatter(flight, momentum, event_->geometry.pipe_material, true);
        auto const number = static_cast<Index>(event_->particles.size());
        for (Index place = 0; auto const& layer : event_->geometry.layers) {
          if (auto const first = cross(flight, layer, 0)) {
            flight = *first;
            add_hit(flight, place, number, false);
            scatter(flight, momentum, layer.material, layer.is_barrel);
            auto const second = cross(flight, layer, stagger);
            if (second && uniform(0, 1) < settings.overlaps) add_hit(*second, place, number, true);
          }
          ++place;
        }
        event_->particles.push_back(particle);
      }

      void add_noise() {
        auto const place = static_cast<Index>(uniform(0, static_cast<double>(event_->geometry.layers.size())));
        auto const& layer = event_->geometry.layers[place];
        auto const at = std::polar(uniform(layer.min_r, layer.max_r), uniform(-pi, pi));
        add_hit({at, uniform(layer.min_z, layer.max_z), 0, 0, 0}, place, -1, false);
      }

     private:
      double uniform(double low, double high) { return std::uniform_real_distribution(low, high)(random_); }
      double normal(double width) { return std::normal_distribution(0.0, width)(random_); }

      /// Highland's formula, which the fit only approximates.
      void scatter(Flight& flight, double momentum, Material const& material, bool is_cylinder) {
        double const dip = std::atan(flight.slope);
        double const slant = is_cylinder ? std::cos(dip) : std::abs(std::sin(dip));
        double const lengths = material.radiation_lengths / (material.grows_with_path ? slant : 1);
        double const angle = 0.0136 / momentum * std::sqrt(lengths) * (1 + 0.038 * std::log(lengths));
        flight.phi += normal(angle) / std::cos(dip);
        flight.slope = std::tan(dip + normal(angle));
        flight.curvature *= std::cos(dip) * std::hypot(1, flight.slope);
      }

      void add_hit(Flight const& flight, Index layer, Index particle, bool is_second) {
        bool const is_barrel = event_->geometry.layers[layer].is_barrel;
        Planar const miss(is_barrel ? 0 : normal(hit_error), normal(hit_error));
        Planar const at = flight.at + miss * flight.at / std::abs(flight.at);
        event_->hits.push_back(
            {at.real(), at.imag(), flight.z + (is_barrel ? normal(hit_error) : 0), layer, particle, is_second});
      }

      Helices* event_;
      std::mt19937_64 random_;
    };

    float angle_of(Helices::Hit const& hit) { return static_cast<float>(std::atan2(hit.y, hit.x)); }
    Index bin_of(Helices::Hit const& hit) { return PixelHitIndex::bin(hit.layer, angle_of(hit)); }
  }  // namespace

  Helices::Helices(Settings const& chosen) : settings(chosen), beam{chosen.beam_x, 0, 0, 0.015F, 40} {
    Material const material{0.02F, settings.material_grows_with_path};
    geometry.pipe_radius = 20;
    geometry.pipe_material = {0.003F, settings.material_grows_with_path};
    for (float const r : {35.0F, 70.0F, 120.0F, 170.0F})
      geometry.layers.push_back({true, r, r + stagger, -450, 450, material});
    for (float const z : {550.0F, 680.0F, 820.0F, 1000.0F, 1200.0F}) {
      geometry.layers.push_back({false, 30, 172, -z - stagger, -z, material});
      geometry.layers.push_back({false, 30, 172, z, z + stagger, material});
    }
    Simulation simulation(*this);
    for (int i = 0; i < settings.particles; ++i) simulation.add_particle();
    for (int i = 0; i < settings.noise_hits; ++i) simulation.add_noise();
    std::ranges::stable_sort(hits, {}, bin_of);
    for (Index i = 0; i < std::ssize(hits); ++i) {
      if (hits[i].particle < 0) continue;
      particles[hits[i].particle].hits.push_back(i);
      if (!hits[i].is_second) particles[hits[i].particle].chain.push_back(i);
    }
    std::erase_if(particles, [](Particle const& particle) { return particle.chain.size() < 4; });
  }

  void Helices::give_hits(Harness& harness) const {
    harness.make<PixelGeometry>("geometry", geometry);
    *harness.make<MagneticField>("field") = {settings.tesla};
    *harness.make<BeamSpot>("beam") = beam;
    auto const out = harness.make<PixelHits>("hits", static_cast<Index>(hits.size()));
    for (Index i = 0; i < out.size(); ++i) {
      auto const& hit = hits[i];
      bool const is_barrel = geometry.layers[hit.layer].is_barrel;
      out.x[i] = static_cast<float>(hit.x + beam.x);
      out.y[i] = static_cast<float>(hit.y);
      out.z[i] = static_cast<float>(hit.z);
      out.r[i] = static_cast<float>(std::hypot(hit.x, hit.y));
      out.phi[i] = angle_of(hit);
      out.error_r[i] = is_barrel ? 0 : hit_error;
      out.error_rphi[i] = hit_error;
      out.error_z[i] = is_barrel ? hit_error : 0;
      out.min_slope[i] = 0;
      out.max_slope[i] = INFINITY;
      out.layer[i] = hit.layer;
      out.module[i] = 2 * hit.layer + (hit.is_second ? 1 : 0);
      out.cluster[i] = i;
    }
  }

  void Helices::give_index(Harness& harness) const {
    auto const out =
        harness.make<Index[]>("index", static_cast<Index>(geometry.layers.size()) * PixelHitIndex::bins_per_layer + 1);
    std::ranges::fill(out, 0);
    for (auto const& hit : hits) ++out[bin_of(hit) + 1];
    for (Index bin = 1; bin < out.size(); ++bin) out[bin] += out[bin - 1];
  }

  void Helices::give_pairs(Harness& harness) const {
    auto const layers = static_cast<Index>(geometry.layers.size());
    auto const out = harness.make<PixelLayerPairs>("pairs", layers * (layers - 1) / 2);
    for (Index inner = 0, row = 0; inner < layers; ++inner) {
      for (Index outer = inner + 1; outer < layers; ++outer, ++row) {
        out.inner[row] = inner;
        out.outer[row] = outer;
        out.min_slope[row] = -30;
        out.max_slope[row] = 30;
        out.min_z0[row] = -200;
        out.max_z0[row] = 200;
      }
    }
  }

  void give_lists(Harness& harness, std::string const& key, Lists const& lists) {
    std::vector<Index> all;
    for (auto const& list : lists) all.insert(all.end(), list.begin(), list.end());
    auto const out =
        harness.make<PixelTrackHits>(key, static_cast<Index>(lists.size()), static_cast<Index>(all.size()));
    std::ranges::copy(all, out.hits.targets.begin());
    out.hits.offsets[0] = 0;
    for (Index i = 0; i < out.size(); ++i)
      out.hits.offsets[i + 1] = out.hits.offsets[i] + static_cast<Index>(lists[i].size());
  }

  Lists lists_of(Harness const& harness, std::string const& name) {
    auto const table = harness.get<PixelTrackHits>(name);
    Lists lists(table.size());
    for (Index i = 0; i < table.size(); ++i) lists[i].assign(table.hits[i].begin(), table.hits[i].end());
    return lists;
  }
}  // namespace sluice::test
