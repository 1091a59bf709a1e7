#include <mpi.h>

#include <numeric>

#include "HeterogeneousCore/Framework/interface/detail/RunInParts.h"

namespace sluice::cli {
  namespace {
    /// A failed call ends the job, by MPI's default handler.
    class MpiRanks final : public detail::Ranks {
     public:
      MpiRanks() {
        int provided = 0;
        MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
        MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
        MPI_Comm_size(MPI_COMM_WORLD, &size_);
      }

      std::size_t rank() const override { return rank_; }

      std::vector<std::string> exchange(std::string const& mine) override {
        auto const size = static_cast<int>(mine.size());
        std::vector<int> sizes(size_);
        MPI_Allgather(&size, 1, MPI_INT, sizes.data(), 1, MPI_INT, MPI_COMM_WORLD);
        std::vector<int> starts(size_);
        std::exclusive_scan(sizes.begin(), sizes.end(), starts.begin(), 0);
        std::string bytes(starts.back() + sizes.back(), '\0');
        MPI_Allgatherv(mine.data(), size, MPI_BYTE, bytes.data(), sizes.data(), starts.data(), MPI_BYTE,
                       MPI_COMM_WORLD);
        std::vector<std::string> all(size_);
        for (int rank = 0; rank < size_; ++rank) all[rank] = bytes.substr(starts[rank], sizes[rank]);
        return all;
      }

      void leave() override {
        MPI_Finalize();
        has_left_ = true;
      }

      void abort(int status) override {
        if (!has_left_) MPI_Abort(MPI_COMM_WORLD, status);
      }

     private:
      int rank_ = 0;
      int size_ = 0;
      bool has_left_ = false;
    };
  }  // namespace
}  // namespace sluice::cli

extern "C" SLUICE_API sluice::detail::Ranks* sluice_bridge() {
  static sluice::cli::MpiRanks ranks;
  return &ranks;
}
