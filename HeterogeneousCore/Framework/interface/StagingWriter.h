#pragma once

#include "HeterogeneousCore/Framework/interface/Writer.h"
#include "HeterogeneousCore/Utilities/interface/Publication.h"

namespace sluice {
  /// A writer whose output appears together with the job's others, or not at all.
  class SLUICE_API StagingWriter : public Writer {
   public:
    /// Takes the place of `close`: ends the output, and adds it to the job's publication.
    virtual void stage(Publication& publication) = 0;
  };
}  // namespace sluice
