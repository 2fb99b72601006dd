#pragma once

#include <functional>
#include <nlohmann/json.hpp>

#include "base/json.h"

/// How a command ends, in this process or in a learner's.
namespace reverie {

constexpr int kFailed = 1;
constexpr int kWrongInput = 2;

/// The JSON or the text goes to standard output, unless there is an error.
struct Result {
  Json json;
  std::string text;
  std::string error;
  int exit_status = 0;
  bool is_silent = false;  // Another process gives it.
};

/// From here on, SIGINT, SIGTERM and SIGHUP only make the returned function true.
std::function<bool()> catch_signals();
/// Both are 0 until one is caught. The status is 128 + its number.
int caught_signal();
int signal_status();

/// Turns whatever `command` throws into an error and its exit status.
Result result_or_error(const std::function<Result()>& command);

}  // namespace reverie
