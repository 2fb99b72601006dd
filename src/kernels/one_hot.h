#pragma once

#include <cstdint>

#include "kernels/rows.h"

/// Products with one-hot vectors. Each row of `classes` picks one class in each of K
/// categoricals, or none where it is negative. `table` has K runs of rows, one row for a class.
namespace reverie::kernels {

using Classes = Rows<const int64_t>;

/// Sets sums[i] to the sum of the table's rows that classes[i] picks, or adds that to it.
void gather_sum(Classes classes, In table, Out sums, bool add);

/// Adds values[i] to each of the table's rows that classes[i] picks, for the categoricals in
/// [begin, end). Calls with separate ranges touch separate rows.
void scatter_add(Classes classes, In values, size_t begin, size_t end, Out table);

}  // namespace reverie::kernels
