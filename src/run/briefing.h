#pragma once

#include "core/files.h"
#include "run/plan.h"

/// What a person is told before any work starts.
namespace reverie {

/// The spaces, and how each key was read.
std::string summary(const std::string& name, const EnvDescription& env);

/// Spaces, parameters, memory and device.
std::string summary(const Plan& plan);

/// The summary, when the run stops and where it goes, and any warnings about its settings.
std::string briefing(const Plan& plan, const Path& run_folder);

}  // namespace reverie
