#pragma once

#include "data/episode_ends.h"
#include "data/sources.h"
#include "data/stats.h"
#include "env/pool.h"
#include "replay/byte_log.h"

namespace reverie::data {

struct RecordingOptions {
  std::optional<EnvDescription> env;  // The one that `config.env` names, which the data must fit.
  /// Where values go that do not fit in memory. With none, no values are kept at all.
  std::optional<Path> scratch;
  std::function<bool()> cancelled = [] { return false; };
};

/// The data at `data.path`, read once through, checked, and sorted into episodes. Observations have
/// been rescaled; otherwise the values are as they were stored.
class RawDataset {
 public:
  /// Throws InputError for any fault in the data, and Cancelled.
  RawDataset(const Config& config, RecordingOptions options);

  const Sources& sources() const { return sources_; }
  const DataStats& stats() const { return stats_; }
  const std::vector<Episode>& episodes() const { return episodes_; }
  int64_t steps() const;

  std::optional<int64_t> time_limit() const { return time_limit_; }
  /// Of the episodes' steps up to that limit. It is known only where no values are kept.
  std::optional<double> mean_return_within_limit() const;
  const std::optional<EnvDescription>& env() const { return options_.env; }
  /// The environment's, or else those that the files declare; empty with neither.
  const GymSpaces& declared() const { return layouts_; }
  /// Whether continuous actions are taken to span [−1, 1], whatever their bounds.
  bool normalized() const { return normalized_.value_or(false); }

  /// Gives the observations, actions and rewards.
  EpisodeFragment read(const Episode::Part& part) const;
  /// The same and the flags. A final observation that is missing is a copy of the one before.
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
  DataStats stats_;
  EpisodeJoiner joiner_;
  std::vector<Episode> episodes_;
  ByteLog byte_log_;
  std::vector<float> rewards_;  // In its place, where no values are kept.
};

/// The memory that a data set may take, which a RawDataset takes a quarter of.
double memory_budget(const Config& config);

/// What actions with no declared space are, by their values.
enum class Actions : uint8_t { kClasses, kAmounts, kEither };
Actions reading_of_actions(const Extent& seen, const RawDataset& raw);

/// The spaces that a recording's values belong to: its environment's, those that its files
/// declare, or else ones that fit its values. Every observation has a reading, and every action
/// has finite bounds. Parts that are ignored are left out.
GymSpaces layouts_of(const RawDataset& raw, const Config& config);

}  // namespace reverie::data
