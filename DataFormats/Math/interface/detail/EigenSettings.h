#pragma once

// What makes Eigen give the same bits under g++, in nvcc's host code and on a GPU. `sluice_compile_options` defines the
// same for a whole target, since the linker may take one of Eigen's functions from any of its files.

// SIMD instructions add up in another order.
#ifndef EIGEN_DONT_VECTORIZE
#define EIGEN_DONT_VECTORIZE
#define SLUICE_DETAIL_SETS_EIGEN
#endif

// From this size on, which is 8 by default, the host multiplies in blocks. A GPU never does.
#ifndef EIGEN_CACHEFRIENDLY_PRODUCT_THRESHOLD
#define EIGEN_CACHEFRIENDLY_PRODUCT_THRESHOLD 1024
#endif

// Eigen 5 would call `fma` wherever it finds the instruction.
#ifndef EIGEN_SCALAR_MADD_USE_FMA
#define EIGEN_SCALAR_MADD_USE_FMA 0
#endif

// Without SIMD, nvcc would align matrices and g++ would not, so a struct would have two layouts.
#ifndef EIGEN_MAX_ALIGN_BYTES
#define EIGEN_MAX_ALIGN_BYTES 16
#endif
#ifndef EIGEN_MAX_STATIC_ALIGN_BYTES
#define EIGEN_MAX_STATIC_ALIGN_BYTES 16
#endif

#if (defined(SLUICE_DETAIL_SETS_EIGEN) && defined(EIGEN_WORLD_VERSION)) || EIGEN_CACHEFRIENDLY_PRODUCT_THRESHOLD < 1024
#error "Eigen was set up in a way that gives other bits on a GPU; include DataFormats/Math/interface/Eigen.h before it"
#endif
#if defined(EIGEN_USE_GPU) || EIGEN_SCALAR_MADD_USE_FMA
#error "with EIGEN_USE_GPU or EIGEN_SCALAR_MADD_USE_FMA, Eigen gives other bits on a GPU; do not define them"
#endif
