#pragma once

#include <cstdint>

#include "kernels/rows.h"

/// Kernels that start from the softmax of each row of `logits`.
namespace reverie::kernels {

/// Mixes the softmax with a fraction `unimix` of the uniform distribution. Then samples each row's
/// class by inverse CDF, using the row's random number in `uniform`.
void sample(In logits, float unimix, const float* uniform, Out probs, int64_t* classes);
void sample_backward(In probs, float unimix, In dprobs, Out dlogits);

/// Computes means[i] = Σ_j softmax(logits[i])_j · bins_j.
void softmax_mean(In logits, const float* bins, float* means);
/// Works like `softmax_mean`, for 255 bins that are symmetric around 0. It subtracts mirrored
/// probabilities first, so that huge bins of equal probability cancel exactly.
void mirrored_mean(In logits, const float* bins, float* means);
/// Runs the backward pass of `softmax_mean` or `mirrored_mean`.
void softmax_mean_backward(In logits, const float* bins, const float* means, const float* dmeans,
                           Out dlogits);

/// Computes cross-entropies against two-hot targets. `positions` holds each row's targets as
/// fractional column indices in [0, width − 1]. `losses` has the same shape as `positions`.
void twohot_loss(In logits, In positions, Out losses);
void twohot_loss_backward(In logits, In positions, In dlosses, Out dlogits);

}  // namespace reverie::kernels
