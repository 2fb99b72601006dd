#pragma once

#include "run/counters.h"

namespace reverie {

/// The name of a stop condition that is met, or nothing.
std::optional<std::string> met_condition(const StopConfig& stop, const Counters& counters);

/// The share of the way to the nearest condition that can be foreseen.
std::optional<double> share_done(const StopConfig& stop, const Counters& counters);

/// "at 40,000 steps or at an evaluation return of 475"
std::string describe(const StopConfig& stop);

}  // namespace reverie
