#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/json.h"
#include "config/schedule.h"

namespace reverie {

/// Connects a variable with the values that a user may write for it.
struct Binding {
  std::string expected;                  // For messages: "a number from 0 to 1".
  std::function<bool(const Json&)> set;  // Returns false for an invalid value.
  std::function<Json()> get;

  /// Sets the variable. Throws InputError with the name, the value and what was expected.
  void assign(const std::string& name, const Json& value) const;
};

struct Setting {
  std::string name;
  Binding binding;
  uint32_t traits = 0;
  std::string help;
};

template <class T>
using Variable = std::variant<std::reference_wrapper<T>, std::reference_wrapper<std::optional<T>>>;

/// The kinds of binding. An optional variable also takes null.
namespace kind {

constexpr int64_t kNoLimit = std::numeric_limits<int64_t>::max();

/// These three take a plain variable or an optional one.
Binding count(Variable<int64_t> variable, int64_t least, int64_t most = kNoLimit);
Binding number(Variable<double> variable, double least, double most);
Binding text(Variable<std::string> variable);
Binding positive(double& variable, double most = 1e12);
Binding positive(std::optional<double>& variable);
Binding flag(bool& variable);
Binding flag_or_auto(std::optional<bool>& variable);
/// Each of these four accepts a list, or a single item.
Binding counts(std::vector<int64_t>& variable, int64_t least, int64_t most);
Binding sides(std::vector<int64_t>& variable);
Binding numbers(std::vector<double>& variable);
Binding paths(std::vector<std::string>& variable);
Binding interval(std::optional<std::pair<double, double>>& variable);
/// Accepts one of the names, ignoring case.
Binding choice(std::string& variable, const std::vector<std::string>& names);
Binding schedule(Schedule& variable);

}  // namespace kind

}  // namespace reverie
