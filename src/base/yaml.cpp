#include "base/yaml.h"

#include <fmt/ranges.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>
#include <optional>
#include <sstream>

#include "base/errors.h"
#include "base/text.h"

namespace reverie {
namespace {

// These limits are needed because aliases let a small file expand to a huge or infinite tree.
constexpr int kMostValues = 100'000;
constexpr int kDeepest = 16;
constexpr int kMostDocuments = 16;

constexpr const char* kFloat = "!float";

template <class Number>
std::optional<Number> to_number(std::string text, auto... base) {
  if (text.starts_with('_')) return std::nullopt;
  std::erase(text, '_');
  if (text.starts_with('+')) text.erase(0, 1);
  Number number{};
  const auto [end, error] =
      std::from_chars(text.data(), text.data() + text.size(), number, base...);
  if (error != std::errc() || *end != '\0' || !std::isfinite(number)) return std::nullopt;
  return number;
}

std::optional<int64_t> to_integer(const std::string& word) {
  const std::string_view digits = trim(word, "+-");
  const int base = digits.starts_with("0x")   ? 16
                   : digits.starts_with("0o") ? 8
                   : digits.starts_with("0b") ? 2
                                              : 10;
  if (base == 10) return to_number<int64_t>(word);
  std::string rest = word;
  return to_number<int64_t>(rest.erase(word.find('0'), 2), base);
}

Json plain_scalar(const std::string& text) {
  const std::string word = lowercase(text);
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  if (word == "null" || word == "none") return nullptr;
  if (word == ".inf" || word == "+.inf") return {{kFloat, "inf"}};
  if (word == "-.inf" || word == ".nan") return {{kFloat, word == ".nan" ? "nan" : "-inf"}};
  if (const auto integer = to_integer(word)) return *integer;
  if (const auto real = to_number<double>(text)) return *real;
  return text;
}

const std::string& text_of(const YAML::Node& scalar) {
  if (is_utf8(scalar.Scalar())) return scalar.Scalar();
  throw YAML::Exception(scalar.Mark(), "the text is not in the UTF-8 encoding");
}

/// Returns "str" for !!str and so on, or "" for a value with no tag. A quoted scalar counts as
/// !!str.
std::string tag_of(const YAML::Node& node) {
  constexpr std::string_view kStandard = "tag:yaml.org,2002:";
  const std::string& tag = node.Tag();
  if (tag.empty() || tag == "?" || tag == "!") return tag == "!" && node.IsScalar() ? "str" : "";
  for (const char* known : {"str", "int", "float", "bool", "null", "seq", "map", "python/tuple"}) {
    if (tag.starts_with(kStandard) && tag.substr(kStandard.size()) == known) return known;
  }
  throw YAML::Exception(node.Mark(), fmt::format("the tag {} is not supported", tag));
}

Json convert(const YAML::Node& node, int depth, int& count);

/// Converts a map. Its own entries override those merged by `<<`, and earlier merges override later
/// ones.
Json convert_map(const YAML::Node& node, int depth, int& count) {
  Json map = Json::object();
  Json merged = Json::array();
  for (const auto& item : node) {
    const bool is_plain = tag_of(item.first) != "str";
    const std::string key = is_plain ? typed_key(text_of(item.first)) : text_of(item.first);
    if (map.contains(key))
      throw YAML::Exception(item.first.Mark(),
                            fmt::format("'{}' is given twice", excerpt(key_text(key))));
    count += static_cast<int>(map.size() / 16);  // Each key is compared with all before it.
    Json value = convert(item.second, depth + 1, count);
    if (!is_plain || key != "<<") {
      map[key] = std::move(value);
      continue;
    }
    for (const Json& base : value.is_array() ? value : Json::array({value})) {
      if (!base.is_object()) throw YAML::Exception(item.first.Mark(), "<< needs a mapping");
      merged.push_back(base);
    }
  }
  for (const Json& base : merged) {
    for (const auto& [key, value] : base.items()) map.emplace(key, Json(value));
  }
  return map;
}

Json convert(const YAML::Node& node, int depth, int& count) {
  if (depth > kDeepest || ++count > kMostValues) {
    throw YAML::Exception(node.Mark(),
                          fmt::format("more than {} values or {} levels", kMostValues, kDeepest));
  }
  const std::string tag = tag_of(node);
  if (node.IsScalar()) {
    const Json value = tag == "str" ? Json(text_of(node)) : plain_scalar(text_of(node));
    return tag == "float" && value.is_number() ? Json(value.get<double>()) : value;
  }
  if (node.IsNull()) return nullptr;
  if (node.IsMap()) return convert_map(node, depth, count);
  Json list = Json::array();
  for (const auto& item : node) list.push_back(convert(item, depth + 1, count));
  return tag == "python/tuple" ? Json{{"!tuple", list}} : list;
}

/// Throws if there are too many documents. yaml-cpp reads a stray comma as an endless series of
/// empty documents, so they must be counted before loading.
void check_documents_end(const std::string& text) {
  struct Counter : YAML::EventHandler {
    void OnDocumentStart(const YAML::Mark& mark) override {
      if (++count > kMostDocuments) {
        throw YAML::Exception(mark, "a stray comma, or too many documents");
      }
    }
    void OnDocumentEnd() override {}
    void OnNull(const YAML::Mark&, YAML::anchor_t) override {}
    void OnAlias(const YAML::Mark&, YAML::anchor_t) override {}
    void OnScalar(const YAML::Mark&, const std::string&, YAML::anchor_t,
                  const std::string&) override {}
    void OnSequenceStart(const YAML::Mark&, const std::string&, YAML::anchor_t,
                         YAML::EmitterStyle::value) override {}
    void OnSequenceEnd() override {}
    void OnMapStart(const YAML::Mark&, const std::string&, YAML::anchor_t,
                    YAML::EmitterStyle::value) override {}
    void OnMapEnd() override {}
    int count = 0;
  } counter;
  std::istringstream stream(text);
  YAML::Parser parser(stream);
  while (parser.HandleNextDocument(counter)) {
  }
}

bool needs_quotes(const std::string& text) {
  const auto safe = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; };
  return text.size() < 2 || std::isalpha(static_cast<unsigned char>(text[0])) == 0 ||
         !std::ranges::all_of(text, safe) || !plain_scalar(text).is_string();
}

}  // namespace

Json parse_yaml(const std::string& text, const std::string& source) {
  try {
    check_documents_end(text);
    std::vector<YAML::Node> documents = YAML::LoadAll(text);
    std::erase_if(documents, [](const YAML::Node& document) { return document.IsNull(); });
    if (documents.size() > 1) {
      throw YAML::Exception(documents[1].Mark(), "a second document starts");
    }
    int count = 0;
    return documents.empty() ? Json() : convert(documents[0], 0, count);
  } catch (const YAML::Exception& error) {
    throw InputError("{}: malformed YAML at line {}: {}", source, error.mark.line + 1,
                     excerpt(error.msg));
  }
}

bool is_marked(const Json& value) {
  return value.size() == 1 &&
         (value.contains(kFloat) || value.contains("!tuple") || value.contains("!array"));
}

std::string typed_key(const std::string& word) {
  const Json value = plain_scalar(word);
  const bool is_typed =
      value.is_number() || lowercase(word) == "true" || lowercase(word) == "false";
  return is_typed ? "!" + value.dump() : word;
}

std::string key_text(const std::string& key) {
  return key.starts_with('!') && typed_key(key.substr(1)) == key ? key.substr(1) : key;
}

std::string inline_yaml(const Json& value) {
  if (is_marked(value) && value.begin().key() == kFloat)
    return value.front() == "-inf" ? "-.inf" : value.front() == "inf" ? ".inf" : ".nan";
  if (value.is_structured()) {
    std::vector<std::string> items;
    for (const auto& [key, item] : value.items()) {
      items.push_back((value.is_object()
                           ? (key_text(key) == key ? inline_yaml(key) : key_text(key)) + ": "
                           : "") +
                      inline_yaml(item));
    }
    return value.is_object() ? fmt::format("{{{}}}", fmt::join(items, ", "))
                             : fmt::format("[{}]", fmt::join(items, ", "));
  }
  if (value.is_number_float()) {
    std::string text = fmt::to_string(value.get<double>());
    // Without a decimal point, 1 would be read back as an integer, and YAML 1.1 would read 3e-05 as
    // a string.
    if (text.find('.') == std::string::npos)
      text.insert(std::min(text.find('e'), text.size()), ".0");
    return text;
  }
  if (value.is_string() && !needs_quotes(value)) return value;
  return lossy_dump(value);
}

}  // namespace reverie
