#include "ClusterCounter.h"

#include "AlpakaCompatibility.h"
// CLUEstering needs the names above.
#include <CLUEstering/core/Clusterer.hpp>
#include <algorithm>
#include <memory>
#include <optional>
#include <span>

namespace peer {
  namespace {
    // As in benchmarks/clue.toml. CLUEstering's default kernel weighs neighbours by 0.5.
    constexpr float dc = 5;
    constexpr float rhoc = 4.5;
    constexpr float seed_distance = 5;
    constexpr float outlier_distance = 10;

    template <std::size_t Dimensions>
    class Workspace {
     public:
      explicit Workspace(int points_per_tile)
          : clusterer_(queue_, dc, rhoc, outlier_distance, seed_distance, points_per_tile) {}

      int count_clusters(Call& call) {
        if (!device_points_ || device_points_->size() != call.hits) {
          device_points_.emplace(queue_, call.hits);
        }
        clusters_.resize(static_cast<std::size_t>(call.hits));
        clue::PointsHost<Dimensions> points(queue_, call.hits, call.columns.data(), clusters_.data());
        if (call.batch_sizes.empty()) {
          clusterer_.make_clusters(queue_, points, *device_points_);
        } else {
          clusterer_.make_clusters(queue_, points, *device_points_, std::span<std::uint32_t const>(call.batch_sizes));
        }
        return std::ranges::max(clusters_) + 1;
      }

     private:
      clue::Queue queue_{alpaka::getDevByIdx(clue::Platform{}, 0)};
      clue::Clusterer<Dimensions> clusterer_;
      std::optional<clue::PointsDevice<Dimensions>> device_points_;
      std::vector<int> clusters_;
    };

    template <std::size_t Dimensions>
    ClusterCounter make_counter(int points_per_tile) {
      return [workspace = std::make_shared<Workspace<Dimensions>>(points_per_tile)](Call& call) {
        return workspace->count_clusters(call);
      };
    }
  }  // namespace

  ClusterCounter make_cluster_counter(Layout layout, int points_per_tile) {
    return layout == Layout::ThirdCoordinate ? make_counter<3>(points_per_tile) : make_counter<2>(points_per_tile);
  }
}  // namespace peer
