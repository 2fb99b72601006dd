#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "config/schedule.h"

namespace reverie {

/// Connects a variable with the values that a user may write for it.
struct Binding {
  std::string expected;                  // For messages: "a number from 0 to 1".
  std::function<bool(const Json&)> set;  // False for a value that is not as expected.
  std::function<Json()> get;

  /// Throws InputError, naming the setting, what came and what would work.
  void assign(const std::string& name, const Json& value) const;
};

struct Setting {
  std::string name;
  Binding binding;
  uint32_t traits = 0;
  std::string help;
};

/// The kinds of binding. An optional variable also takes null.
namespace kind {

constexpr int64_t kNoLimit = std::numeric_limits<int64_t>::max();

Binding count(int64_t& variable, int64_t least, int64_t most = kNoLimit);
Binding count(std::optional<int64_t>& variable, int64_t least, int64_t most = kNoLimit);
Binding number(double& variable, double least, double most);
Binding number(std::optional<double>& variable, double least, double most);
Binding positive(double& variable, double most = 1e12);
Binding positive(std::optional<double>& variable);
Binding flag(bool& variable);
Binding flag_or_auto(std::optional<bool>& variable);
Binding text(std::string& variable);
Binding text(std::optional<std::string>& variable);
/// Each of these three takes a list, or one item alone.
Binding counts(std::vector<int64_t>& variable, int64_t least, int64_t most);
Binding numbers(std::vector<double>& variable);
Binding paths(std::vector<std::string>& variable);
Binding interval(std::optional<std::pair<double, double>>& variable);
/// Ignores case.
Binding choice(std::string& variable, const std::vector<std::string>& names);
Binding schedule(Schedule& variable);

}  // namespace kind

}  // namespace reverie
