#pragma once

#include "HeterogeneousCore/Jit/src/embedded/Word.h"
#include "HeterogeneousCore/Kernel/interface/Bits.h"
#include "HeterogeneousCore/Kernel/interface/Hyperbolic.h"
#include "HeterogeneousCore/Kernel/interface/Power.h"
#include "HeterogeneousCore/Kernel/interface/Trigonometry.h"
