#pragma once

#include "base/files.h"
#include "train/setup.h"

/// What a person is told before any work starts.
namespace reverie {

std::string summary_line(std::string_view label, const std::string& value);
std::string warning_lines(const std::vector<std::string>& warnings);

/// The spaces, and how each key was read.
std::string summary(const std::string& name, const EnvDescription& env);

/// Spaces, parameters, memory and device.
std::string summary(const Plan& plan);

/// The summary, when the run stops and where it goes, and any warnings about its settings.
std::string startup_summary(const Setup& setup, const Path& run_folder);

}  // namespace reverie
