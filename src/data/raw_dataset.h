#pragma once

#include "data/episode_ends.h"
#include "data/sources.h"
#include "data/stats.h"
#include "env/pool.h"
#include "replay/byte_log.h"

namespace reverie::data {

struct RecordingOptions {
  std::optional<EnvDescription> env;  // From `config.env`. The data must fit this environment.
  /// The folder for values that do not fit in memory. If unset, no values are stored at all.
  std::optional<Path> scratch;
  std::function<bool()> cancelled = [] { return false; };
};

/// The data at `data.path`, read in one pass, checked, and grouped into episodes. Observations are
/// resized and rescaled as configured; all other values are as the files stored them.
class RawDataset {
 public:
  /// Throws InputError if the data is invalid, and Cancelled if the caller asks to stop.
  RawDataset(const Config& config, RecordingOptions options);

  const Sources& sources() const { return sources_; }
  const DataStats& stats() const { return stats_; }
  const std::vector<Episode>& episodes() const { return episodes_; }
  int64_t steps() const;

  std::optional<int64_t> time_limit() const { return time_limit_; }
  /// Returns the mean return, counting only each episode's steps up to the time limit. The result
  /// is available only when no values are stored, that is, without `scratch`.
  std::optional<double> mean_return_within_limit() const;
  const std::optional<EnvDescription>& env() const { return options_.env; }
  /// Returns the environment's spaces, or else the spaces that the files declare. May be empty.
  const GymSpaces& declared() const { return layouts_; }
  /// Returns whether continuous actions are assumed to span [−1, 1], whatever their bounds.
  bool normalized() const { return normalized_.value_or(false); }

  /// Returns the observations, actions and rewards of one part of an episode.
  EpisodeFragment read(const Episode::Part& part) const;
  /// Returns a whole episode, with its end flags. A missing final observation is replaced by a copy
  /// of the previous observation.
  EpisodeFragment read(const Episode& episode) const;

  /// Throws Cancelled if the caller has asked to stop.
  void check_cancelled() const;

 private:
  void add(const Block& block, const Config& config);
  void store(const EpisodeFragment& fragment);

  RecordingOptions options_;
  Sources sources_;
  std::optional<int64_t> time_limit_;
  GymSpaces layouts_;
  std::optional<bool> normalized_;
  std::optional<std::string> first_in_other_units_;
  DataStats stats_;
  EpisodeJoiner joiner_;
  std::vector<Episode> episodes_;
  ByteLog byte_log_;
  std::vector<float> rewards_;  // Used instead of `byte_log_` when no values are stored.
};

/// Returns the bytes of memory that a data set may use. A RawDataset uses a quarter of them.
double memory_budget(const Config& config);

/// Whether actions with no declared space look discrete (kClasses), continuous (kAmounts) or
/// ambiguous (kEither), judging by their values.
enum class Actions : uint8_t { kClasses, kAmounts, kEither };
Actions reading_of_actions(const Extent& seen, const RawDataset& raw);
/// Returns whether any part of the action is continuous, as declared or else as inferred.
bool has_continuous_actions(const RawDataset& raw, const Config& config);

/// Returns the spaces of a data set: the environment's, or those that the files declare, or else
/// spaces inferred from the values. Every observation leaf has a `reading`, and every action has
/// finite bounds. Ignored parts are left out.
GymSpaces layouts_of(const RawDataset& raw, const Config& config);

}  // namespace reverie::data
