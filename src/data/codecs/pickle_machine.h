#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <string_view>
#include <variant>
#include <vector>

/// Parses Python's pickles, of protocols 3 to 5, into records of what Python would do. Nothing is
/// imported or called.
namespace reverie::data::pickle {

struct Object;

/// List stands for a tuple, a list or a set, and Dict for a dict. The contents are in
/// `Object::items`.
struct List {};
struct Dict {};

struct Name {
  std::string_view module;
  std::string_view name;
};

struct Call {
  const Object* function;
  const Object* arguments;
};

/// Objects may form reference cycles. Strings and bytes are both views into the pickle.
struct Object {
  std::variant<std::monostate, bool, int64_t, double, std::string_view, List, Dict, Name, Call>
      value;
  std::vector<const Object*> items;  // A mapping's keys and values alternate.
  const Object* state = nullptr;
};

struct Document {
  /// Parses a pickle, and calls `check` on each global name; `check` may throw. Throws InputError
  /// if the pickle is malformed or too long.
  Document(std::string_view pickle, int64_t most_opcodes,
           const std::function<void(const Name&)>& check);

  std::deque<Object> objects;
  const Object* root;
};

}  // namespace reverie::data::pickle
