#pragma once

#include "base/files.h"
#include "train/setup.h"

/// The summary that is printed before any work starts.
namespace reverie {

std::string summary_line(std::string_view label, const std::string& value);
std::string warning_lines(const std::vector<std::string>& warnings);

/// Describes the spaces, and how each observation key is read.
std::string summary(const std::string& name, const EnvDescription& env);

/// Describes the spaces, parameters, memory and device.
std::string summary(const Plan& plan);

/// Describes the plan, the stop conditions and the run folder, and adds any warnings.
std::string startup_summary(const Setup& setup, const Path& run_folder);

}  // namespace reverie
