#include "base/archive.h"

#include <algorithm>

#include "base/errors.h"

namespace reverie {

std::vector<std::string> Archive::names() const {
  std::vector<std::string> found;
  for (auto entry = arrays_.lower_bound(prefix_);
       entry != arrays_.end() && entry->first.starts_with(prefix_); ++entry) {
    found.push_back(entry->first.substr(prefix_.size()));
  }
  return found;
}

const Array& Archive::stored(const std::string& name, DType dtype) const {
  const auto entry = arrays_.find(prefix_ + name);
  if (entry != arrays_.end() && entry->second.dtype() == dtype) return entry->second;
  throw InputError("'{}{}' is missing", prefix_, name);
}

void Archive::operator()(const std::string& name, Array& value) const {
  if (!restores_) {
    arrays_[prefix_ + name] = value;
  } else if (stored(name, value.dtype()).shape() == value.shape()) {
    value = stored(name, value.dtype());
  } else {
    throw InputError("'{}{}' has the wrong shape", prefix_, name);
  }
}

void Archive::operator()(const std::string& name, int64_t& value) const {
  Array array = Array::integer(value);
  (*this)(name, array);
  value = array.values<int64_t>()[0];
}

void Archive::operator()(const std::string& name, double& value) const {
  Array array = Array::doubles({value});
  (*this)(name, array);
  value = array.values<double>()[0];
}

void Archive::operator()(const std::string& name, Rng& value) const {
  Array words(DType::kInt64, {sizeof(Rng) / sizeof(int64_t)});
  std::ranges::copy(std::as_bytes(std::span(&value, 1)), words.bytes().begin());
  (*this)(name, words);
  std::ranges::copy(words.bytes(), std::as_writable_bytes(std::span(&value, 1)).begin());
}

void Archive::operator()(const std::string& name, std::vector<int64_t>& values) const {
  if (restores_) values.resize(stored(name, DType::kInt64).size());
  Array array(DType::kInt64, {std::ssize(values)});
  std::ranges::copy(values, array.values<int64_t>().begin());
  (*this)(name, array);
  std::ranges::copy(array.values<int64_t>(), values.begin());
}

void Archive::operator()(const std::string& name, std::optional<double>& value) const {
  if (restores_) value = arrays_.contains(prefix_ + name) ? std::optional(0.0) : std::nullopt;
  if (value) (*this)(name, *value);
}

void Archive::operator()(const std::string& name, Arrays& values) const {
  const Archive parts = under(name);
  if (restores_) {
    for (const std::string& key : parts.names())
      values.try_emplace(key, arrays_.at(parts.prefix_ + key));
  }
  for (auto& [key, array] : values) parts(key, array);
}

void Archive::operator()(const std::string& name, Scalars& values) const {
  const Archive parts = under(name);
  if (restores_) {
    for (const std::string& key : parts.names()) values.try_emplace(key);
  }
  for (auto& [key, value] : values) parts(key, value);
}

}  // namespace reverie
