#include "spaces/steps.h"

#include <numeric>

#include "base/rows.h"

namespace reverie {

Steps::Steps(const Space& space, Shape answering)
    : copies(std::move(answering)), outcomes(copies.size()), observation(allocate(space, size())) {}

void Steps::put(int64_t row, Step step, bool first) {
  put_row(observation, row, step.observation);
  outcomes[row] = {.reward = step.reward,
                   .first = first,
                   .terminated = step.terminated,
                   .truncated = step.truncated};
  if (step.ends_episode()) infos[copies[row]] = std::move(step.info);
  if (!step.executed_action.empty()) executed[copies[row]] = std::move(step.executed_action);
}

void Steps::append(Steps more) {
  if (more.copies.empty()) return;
  observation = copies.empty() ? std::move(more.observation)
                               : join_rows(std::vector{observation, more.observation});
  copies.insert(copies.end(), more.copies.begin(), more.copies.end());
  outcomes.insert(outcomes.end(), more.outcomes.begin(), more.outcomes.end());
  infos.merge(more.infos);
  executed.merge(more.executed);
}

Shape all_copies(int64_t count) {
  Shape copies(count);
  std::iota(copies.begin(), copies.end(), 0);
  return copies;
}

}  // namespace reverie
