#include "DataFormats/Math/interface/Eigen.h"
#include "HeterogeneousCore/Framework/interface/Producer.h"

// A state is the position x, y in a plane of the detector, and the slopes dx/dz, dy/dz.
SLUICE_TABLE(Tracks, (Eigen::Vector4f, state), (sluice::SymmetricMatrix<float, 4>, covariance));
SLUICE_TABLE(Measurements, (Eigen::Vector2f, position));

namespace {
  SLUICE_KERNEL void filter(sluice::Index i, Tracks::ConstView in, Measurements::ConstView hits, float distance,
                            float variance, Tracks::View out) {
    Eigen::Matrix4f step = Eigen::Matrix4f::Identity();
    step(0, 2) = step(1, 3) = distance;
    Eigen::Vector4f const state = step * in.state[i];
    Eigen::Matrix4f const covariance = step * sluice::to_eigen(in.covariance[i]) * step.transpose();

    sluice::EigenCholesky const residual(covariance.topLeftCorner<2, 2>() + variance * Eigen::Matrix2f::Identity());
    Eigen::Matrix<float, 4, 2> const gain = covariance.leftCols<2>() * residual.inverse();
    out.state[i] = state + gain * (hits.position[i] - state.head<2>());
    out.covariance[i] = sluice::to_symmetric(covariance - gain * covariance.topRows<2>());
  }

  struct Kalman : sluice::Producer {
    Input<Tracks> tracks{this, "tracks", "Straight tracks in one plane"};
    Input<Measurements> hits{this, "hits", "A hit in the next plane for each track"};
    Output<Tracks> filtered{this, "filtered"};
    Parameter<float> distance{this, "distance", 1.0F, "From the one plane to the next"};
    Parameter<float> variance{this, "variance", 1.0F, "Of each coordinate of a hit"};

    void produce(sluice::ScopedContext& ctx) const override {
      auto in = ctx.get(tracks);
      ctx.launch<filter>(in.size(), in, ctx.get(hits), *distance, *variance, ctx.make(filtered, in.size()));
    }
  };
}  // namespace

SLUICE_MODULE(Kalman, "Moves tracks to the next plane, and updates each with a hit");
