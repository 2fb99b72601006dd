#include "base/errors.h"
#include "data/codecs/cell.h"
#include "data/limits.h"

namespace reverie::data {
namespace {

/// Returns the position just past the string that opens at `quote`.
size_t string_end(std::string_view text, size_t quote) {
  size_t at = quote + 1;
  while (at < text.size() && text[at] != '"') at += text[at] == '\\' ? 2 : 1;
  return std::min(at + 1, text.size());
}

/// Puts quotes around NaN, Infinity and -Infinity, which standard JSON lacks. Also checks the
/// nesting depth and the number of values.
std::string standard_json(std::string_view text, int64_t most) {
  std::string result;
  size_t copied = 0;
  int64_t depth = 0;
  int64_t values = 1;
  for (size_t at = 0; at < text.size();) {
    const char c = text[at];
    size_t next = c == '"' ? string_end(text, at) : at + 1;
    if (c == ',' && ++values > most)
      throw InputError("the JSON is over the limit of {} values", most);
    if (c == ']' || c == '}') --depth;
    if ((c == '[' || c == '{') && ++depth > kDeepest) {
      throw InputError("the JSON nests more than {} deep", kDeepest);
    }
    for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
      if (c != word[0] || !text.substr(at).starts_with(word)) continue;
      result += fmt::format(R"({}"{}")", text.substr(copied, at - copied), word);
      copied = next = at + word.size();
    }
    at = next;
  }
  return result.append(text.substr(copied));
}

/// Builds JSON values in linear time. nlohmann's builder compares each key of a map with all
/// earlier keys, which is quadratic.
class Builder final : public nlohmann::json_sax<Json> {
 public:
  Json result() { return std::move(open_[0].values.at(0)); }

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(int64_t value) override { return add(value); }
  bool number_unsigned(uint64_t value) override { return add(value); }
  bool number_float(double value, const std::string& /*text*/) override { return add(value); }
  bool string(std::string& value) override { return add(std::move(value)); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_array(size_t /*size*/) override { return open_.emplace_back().values.empty(); }
  bool start_object(size_t size) override { return start_array(size); }
  bool end_array() override { return close(std::move(open_.back().values)); }

  bool key(std::string& name) override {
    open_.back().keys.push_back(std::move(name));
    return true;
  }

  bool end_object() override {
    auto& [keys, values] = open_.back();
    Json::object_t map;
    map.reserve(keys.size());
    for (size_t i = 0; i < keys.size(); ++i)
      map.emplace_back(std::move(keys[i]), std::move(values[i]));
    return close(std::move(map));
  }

  bool parse_error(size_t /*at*/, const std::string& /*token*/,
                   const Json::exception& /*error*/) override {
    return false;
  }

 private:
  struct Level {
    std::vector<std::string> keys;
    Json::array_t values;
  };

  bool add(Json value) {
    open_.back().values.push_back(std::move(value));
    return true;
  }

  bool close(Json value) {
    open_.pop_back();
    return add(std::move(value));
  }

  std::vector<Level> open_ = std::vector<Level>(1);
};

}  // namespace

Json parse_json(std::string_view text, int64_t most) {
  Builder builder;
  if (!Json::sax_parse(standard_json(text, most), &builder))
    throw InputError("the JSON is malformed or truncated");
  return builder.result();
}

std::string text_in(std::string_view json, const std::string& key) try {
  const Json object = parse_json(json);
  return object.contains(key) && object[key].is_string() ? object[key].get<std::string>() : "";
} catch (const InputError&) {
  return "";
}

}  // namespace reverie::data
