#pragma once

#include "HeterogeneousCore/Framework/interface/StagingWriter.h"

namespace sluice {
  /// A writer whose output is itself a folder, so that `-o` names that output even where it exists.
  class SLUICE_API FolderWriter : public StagingWriter {
   public:
    /// Like ".zarr": for its name in the folder that several writers share.
    virtual std::string_view extension() const = 0;
  };
}  // namespace sluice
