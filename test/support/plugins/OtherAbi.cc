#include "HeterogeneousCore/Framework/interface/Registration.h"

[[maybe_unused]] static bool const registered =
    sluice_register_module(sluice::abi_version + 1, "Future", "From another version", nullptr, nullptr);
