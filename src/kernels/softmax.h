#pragma once

#include <cstdint>

#include "kernels/rows.h"

/// Kernels that start from the softmax of each row of `logits`.
namespace reverie::kernels {

/// Mixes the softmax with a share `unimix` of the uniform distribution, and draws each row's
/// class by inverse CDF from its one number in `uniform`.
void sample(In logits, float unimix, const float* uniform, Out probs, int64_t* classes);
void sample_backward(In probs, float unimix, In dprobs, Out dlogits);

/// means[i] = Σ_j softmax(logits[i])_j · bins_j.
void softmax_mean(In logits, const float* bins, float* means);
/// The same for 255 bins that mirror each other around 0. It takes the differences of mirrored
/// probabilities first, so that huge bins of equal weight cancel exactly.
void mirrored_mean(In logits, const float* bins, float* means);
/// For both.
void softmax_mean_backward(In logits, const float* bins, const float* means, const float* dmeans,
                           Out dlogits);

/// Cross-entropies against twohot targets. `positions` holds each row's targets, as fractional
/// column numbers in [0, width − 1]; `losses` has its shape.
void twohot_loss(In logits, In positions, Out losses);
void twohot_loss_backward(In logits, In positions, In dlosses, Out dlogits);

}  // namespace reverie::kernels
