#include "plugins/Clue/src/SearchSteps.h"

namespace sluice::clue {
  template void search(Launcher&, Settings const&, Points<double> const&, SearchRoom const&,
                       HitClusters::Handle const&);
}  // namespace sluice::clue
