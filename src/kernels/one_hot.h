#pragma once

#include <cstdint>

#include "kernels/rows.h"

/// Matrix multiplication by one-hot vectors, done as lookups. Each row of `classes` picks one class
/// in each of K categoricals, or no class where the entry is negative. `table` has K blocks of
/// rows, with one row for each class.
namespace reverie::kernels {

using Classes = Rows<const int64_t>;

/// Sums the table's rows that classes[i] picks, and stores the result in sums[i] or adds it to
/// sums[i].
void gather_sum(Classes classes, In table, Out sums, bool add);

/// Adds values[i] to each of the table's rows that classes[i] picks, for the categoricals in
/// [begin, end). Calls with separate ranges touch separate rows.
void scatter_add(Classes classes, In values, size_t begin, size_t end, Out table);

}  // namespace reverie::kernels
