#pragma once

#include <cstdint>

#include "HeterogeneousCore/Table/interface/DeclareTable.h"

/// As the electronics send it.
struct RawWord {
  std::uint16_t channel;
  std::uint16_t adc;
};

SLUICE_TABLE(Pedestals, (std::int32_t, pedestal));
SLUICE_TABLE(Digis, (std::int32_t, channel), (std::int32_t, charge));
SLUICE_TABLE(Charge, (std::int64_t, total));
