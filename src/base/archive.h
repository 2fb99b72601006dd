#pragma once

#include <optional>

#include "base/array.h"
#include "base/random.h"

namespace reverie {

/// Saves an object's state as named arrays, or restores it from them. The object lists its members
/// once, for both:
///
///     void keep(const Archive& archive) { archive("steps", steps_); archive("rng", rng_); }
///
/// Restoring throws InputError if a name is missing, or has another type or shape.
class Archive {
 public:
  static Archive saving(Arrays& arrays) { return {arrays, false, ""}; }
  static Archive restoring(Arrays& arrays) { return {arrays, true, ""}; }

  bool restores() const { return restores_; }
  /// Returns an archive for a nested object, whose names get the prefix "name.".
  Archive under(const std::string& name) const {
    return {arrays_, restores_, prefix_ + name + "."};
  }
  /// Returns whether nothing is stored under this archive's prefix.
  bool is_empty() const { return names().empty(); }

  void operator()(const std::string& name, Array& value) const;
  void operator()(const std::string& name, int64_t& value) const;
  void operator()(const std::string& name, double& value) const;
  void operator()(const std::string& name, Rng& value) const;
  // Restoring these may change their length or their keys.
  void operator()(const std::string& name, std::vector<int64_t>& values) const;
  void operator()(const std::string& name, std::optional<double>& value) const;
  void operator()(const std::string& name, Arrays& values) const;
  void operator()(const std::string& name, Scalars& values) const;

 private:
  Archive(Arrays& arrays, bool restores, std::string prefix)
      : arrays_(arrays), restores_(restores), prefix_(std::move(prefix)) {}

  std::vector<std::string> names() const;
  const Array& stored(const std::string& name, DType dtype) const;

  Arrays& arrays_;
  bool restores_;
  std::string prefix_;
};

}  // namespace reverie
