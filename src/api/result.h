#pragma once

#include <functional>
#include <nlohmann/json.hpp>

#include "base/json.h"

/// The outcome of a command, in this process or in a learner process.
namespace reverie {

constexpr int kFailed = 1;
constexpr int kWrongInput = 2;

/// What a command prints, and its exit status. The JSON or the text goes to standard output, unless
/// there is an error.
struct Result {
  Json json;
  std::string text;
  std::string error;
  int exit_status = 0;
  bool is_silent = false;  // Another process prints the result.
};

/// Installs handlers for SIGINT, SIGTERM and SIGHUP. Returns a function that says whether one of
/// these signals has arrived.
std::function<bool()> catch_signals();
/// These return the caught signal's number, and the exit status 128 + that number. Both return 0
/// until a signal is caught.
int caught_signal();
int signal_status();

/// Turns whatever `command` throws into an error and its exit status.
Result result_or_error(const std::function<Result()>& command);

}  // namespace reverie
