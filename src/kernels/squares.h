#pragma once

#include "kernels/rows.h"

namespace reverie::kernels {

/// Computes sums[i] = Σ_j x[i][j]².
void sum_squares(In x, float* sums);

}  // namespace reverie::kernels
