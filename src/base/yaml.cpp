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

namespace reverie {
namespace {

// Aliases let a small file stand for a huge or endless tree.
constexpr int kMostValues = 100'000;
constexpr int kDeepest = 16;
constexpr int kMostDocuments = 16;

template <class Number>
std::optional<Number> to_number(std::string text) {
  if (text.starts_with('_')) return std::nullopt;
  std::erase(text, '_');
  if (text.starts_with('+')) text.erase(0, 1);
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || *end != '\0' || !std::isfinite(number)) return std::nullopt;
  return number;
}

Json plain_scalar(const std::string& text) {
  const std::string word = lowercase(text);
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  if (word == "null" || word == "none") return nullptr;
  if (const auto integer = to_number<int64_t>(text)) return *integer;
  if (const auto real = to_number<double>(text)) return *real;
  return text;
}

const std::string& text_of(const YAML::Node& scalar) {
  if (is_utf8(scalar.Scalar())) return scalar.Scalar();
  throw YAML::Exception(scalar.Mark(), "the text is not in the UTF-8 encoding");
}

Json convert(const YAML::Node& node, int depth, int& count) {
  if (depth > kDeepest || ++count > kMostValues) {
    throw YAML::Exception(node.Mark(),
                          fmt::format("more than {} values or {} levels", kMostValues, kDeepest));
  }
  if (node.IsScalar()) {
    const bool quoted = node.Tag() == "!" || node.Tag() == "tag:yaml.org,2002:str";
    return quoted ? Json(text_of(node)) : plain_scalar(text_of(node));
  }
  if (node.IsNull()) return nullptr;
  Json json = node.IsMap() ? Json::object() : Json::array();
  for (const auto& item : node) {
    if (node.IsSequence()) {
      json.push_back(convert(item, depth + 1, count));
      continue;
    }
    const std::string& key = text_of(item.first);
    if (json.contains(key)) {
      throw YAML::Exception(item.first.Mark(), fmt::format("'{}' is given twice", excerpt(key)));
    }
    count += static_cast<int>(json.size() / 16);  // Each key is compared with all before it.
    json[key] = convert(item.second, depth + 1, count);
  }
  return json;
}

/// yaml-cpp takes a stray comma for an endless run of empty documents, so they are counted first.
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

std::string inline_yaml(const Json& value) {
  if (value.is_structured()) {
    std::vector<std::string> items;
    for (const auto& [key, item] : value.items()) {
      items.push_back((value.is_object() ? inline_yaml(key) + ": " : "") + inline_yaml(item));
    }
    return value.is_object() ? fmt::format("{{{}}}", fmt::join(items, ", "))
                             : fmt::format("[{}]", fmt::join(items, ", "));
  }
  if (value.is_number_float()) {
    std::string text = fmt::to_string(value.get<double>());
    // YAML 1.1 takes 3e-05 for a string.
    if (const size_t e = text.find('e'); e < text.find('.')) text.insert(e, ".0");
    return text;
  }
  if (value.is_string() && !needs_quotes(value)) return value;
  return lossy_dump(value);
}

}  // namespace reverie
