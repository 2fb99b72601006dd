#include "data/fragment.h"

#include "base/errors.h"
#include "data/codecs/numbers.h"

namespace reverie::data {

int64_t Origin::number(int64_t row) const {
  // A fragment's final observation comes from its last row.
  return numbers.empty() ? first + row : numbers[std::min(row, std::ssize(numbers) - 1)];
}

void Origin::blame(int64_t row, const std::string& column, std::string_view fault) const {
  throw InputError("{}{}{} {}, column '{}': {}", holder, holder.empty() ? "" : ", ", unit,
                   number(row), excerpt(column), fault);
}

Arrays EpisodeFragment::last_observation() const {
  const int64_t rows = observation.begin()->second.rows();
  return slice_rows(observation, rows - 1, rows);
}

Arrays with_root(Arrays arrays, const std::string& root) {
  if (auto lone = arrays.extract("")) arrays[root] = std::move(lone.mapped());
  return arrays;
}

}  // namespace reverie::data
