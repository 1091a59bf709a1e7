#include "DataFormats/Calorimeter/interface/Hits.h"
#include "HeterogeneousCore/Framework/interface/Consumer.h"

namespace {
  /// Has a reader deliver all columns of the hits, and does next to nothing itself.
  struct CheckHits : sluice::Consumer {
    HostInput<sluice::Hits> hits{this, "hits", "The hits"};
    Parameter<sluice::Index> rows{this, "rows", "How many each event must have"};

    void consume(sluice::ScopedContext& ctx) const override {
      if (auto const found = ctx.get(hits).size(); found != *rows) throw sluice::Error("it has {} hits", found);
    }
  };
}  // namespace

SLUICE_MODULE(CheckHits, "Fails the job unless each event has a given number of hits");
