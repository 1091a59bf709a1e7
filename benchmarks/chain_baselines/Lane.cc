#include "Lane.h"

#include <algorithm>

#include "AddOne.h"
#include "Workload.h"

namespace baselines {
  Lane::Lane(float const* ring, std::size_t index, std::size_t batch, Graphed graphed)
      : ring_(ring),
        batch_(batch),
        batch_floats_(batch * floats_per_event),
        first_event_(index * batch % ring_events),
        graphed_(graphed),
        stream_(make_stream()),
        stages_(allocate_device((chain_length + 1) * batch_floats_)),
        results_(allocate_pinned(batch_floats_)) {
    if (graphed == Graphed::Kernels) {
      graph_ = capture(stream_.get(), [this] { launch_kernels(); });
    } else if (graphed == Graphed::KernelsAndCopies) {
      graph_input_ = allocate_pinned(batch_floats_);
      graph_ = capture(stream_.get(), [this] {
        upload(graph_input_.get());
        launch_kernels();
        download();
      });
    }
  }

  void Lane::submit() {
    float const* const events = ring_ + (first_event_ * floats_per_event);
    switch (graphed_) {
      case Graphed::Nothing:
        upload(events);
        launch_kernels();
        download();
        break;
      case Graphed::Kernels:
        upload(events);
        cuda_check(cudaGraphLaunch(graph_.get(), stream_.get()));
        download();
        break;
      case Graphed::KernelsAndCopies:
        // A graph's addresses are fixed. Copying the event to them saves the CUDA call that would change them.
        std::copy_n(events, batch_floats_, graph_input_.get());
        cuda_check(cudaGraphLaunch(graph_.get(), stream_.get()));
        break;
    }
  }

  void Lane::finish() {
    cuda_check(cudaStreamSynchronize(stream_.get()));
    check_results(results_.get(), first_event_, batch_);
    first_event_ = (first_event_ + batch_) % ring_events;
  }

  void Lane::upload(float const* events) {
    cuda_check(cudaMemcpyAsync(stage(0), events, batch_floats_ * sizeof(float), cudaMemcpyHostToDevice, stream_.get()));
  }

  void Lane::launch_kernels() {
    for (std::size_t step = 0; step < chain_length; ++step) {
      cuda_check(launch_add_one(stage(step), stage(step + 1), batch_, stream_.get()));
    }
  }

  void Lane::download() {
    cuda_check(cudaMemcpyAsync(results_.get(), stage(chain_length), batch_floats_ * sizeof(float),
                               cudaMemcpyDeviceToHost, stream_.get()));
  }
}  // namespace baselines
