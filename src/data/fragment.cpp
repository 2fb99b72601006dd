#include "data/fragment.h"

#include <bit>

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

void EpisodeFragment::end(bool is_done, Done meaning) {
  done = is_done && meaning == Done::kEither;
  terminated = is_done && meaning == Done::kTermination;
  truncated = !done && !terminated;
}

uint64_t hash_of_row(const Arrays& arrays, int64_t row) {
  uint64_t hash = 0;
  for (const auto& [key, array] : arrays) {
    const size_t width = array.size() / array.rows();
    with_values(array, [&](auto values) {
      for (const auto value : values.subspan(row * width, width)) {
        const float single = static_cast<float>(value) + 0.0F;  // Adding 0 turns −0 into 0.
        hash = (std::rotl(hash, 29) ^ std::bit_cast<uint32_t>(single)) * 0x9e3779b97f4a7c15;
      }
    });
  }
  return hash;
}

Arrays with_root(Arrays arrays, const std::string& root) {
  if (auto lone = arrays.extract("")) arrays[root] = std::move(lone.mapped());
  return arrays;
}

}  // namespace reverie::data
