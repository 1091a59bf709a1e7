#include "HeterogeneousCore/Device/src/cuda/CudaGraph.h"

#include <array>
#include <vector>

#include "HeterogeneousCore/Device/interface/detail/DeviceImpl.h"
#include "HeterogeneousCore/Device/interface/detail/RelaxedCapture.h"
#include "HeterogeneousCore/Device/src/cuda/CudaStream.h"

namespace sluice::detail {
  namespace {
    template <class Use>
    cudaError_t as_node(KernelLaunch const& launch, Use use) {
      std::array arguments{static_cast<void*>(const_cast<Grid*>(&launch.grid)), const_cast<void*>(launch.first_row)};
      cudaKernelNodeParams node{};
      node.func = const_cast<void*>(launch.kernel->device_entry(launch.grid.bounds_fault != nullptr));
      node.gridDim = launch.grid.blocks;
      node.blockDim = block_threads;
      node.kernelParams = arguments.data();
      return use(&node);
    }

    // Built node by node: capturing a stream would be spoilt by another thread that waits for the device.
    class CudaGraph final : public LaunchGraph {
     public:
      CudaGraph() = default;
      CudaGraph(CudaGraph const&) = delete;
      CudaGraph& operator=(CudaGraph const&) = delete;

      ~CudaGraph() override {
        RelaxedCapture const relaxed(runtime_backend);
        // One that is running is freed when it ends. Only a faulted device refuses, and waits report that.
        if (executable_) static_cast<void>(cudaGraphExecDestroy(executable_));
        if (graph_) static_cast<void>(cudaGraphDestroy(graph_));
      }

      bool build(std::span<KernelLaunch const> launches) {
        if (cudaGraphCreate(&graph_, 0) != cudaSuccess) return false;
        nodes_.resize(launches.size());
        for (std::size_t i = 0; i < launches.size(); ++i) {
          auto const add = [&](auto const* node) {
            return cudaGraphAddKernelNode(&nodes_[i], graph_, i > 0 ? &nodes_[i - 1] : nullptr, i > 0 ? 1 : 0, node);
          };
          if (as_node(launches[i], add) != cudaSuccess) return false;
        }
        return cudaGraphInstantiateWithFlags(&executable_, graph_, 0) == cudaSuccess;
      }

      void change(std::size_t place, KernelLaunch const& launch) override {
        auto const set = [&](auto const* node) {
          return cudaGraphExecKernelNodeSetParams(executable_, nodes_[place], node);
        };
        check_cuda_status(as_node(launch, set), "cudaGraphExecKernelNodeSetParams", __FILE__, __LINE__);
      }

      void launch(StreamImpl& stream) override { cuda_check(cudaGraphLaunch(executable_, handle_of(stream))); }

     private:
      cudaGraph_t graph_ = nullptr;
      cudaGraphExec_t executable_ = nullptr;
      std::vector<cudaGraphNode_t> nodes_;
    };
  }  // namespace

  std::unique_ptr<LaunchGraph> make_cuda_graph(std::span<KernelLaunch const> launches) {
    auto graph = std::make_unique<CudaGraph>();
    if (graph->build(launches)) return graph;
    static_cast<void>(cudaGetLastError());
    return nullptr;
  }
}  // namespace sluice::detail
