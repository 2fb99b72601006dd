#include "data/codecs/pickle.h"

#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "data/codecs/numbers.h"
#include "data/codecs/pickle_machine.h"

namespace reverie::data {
namespace {

using pickle::Call;
using pickle::Document;
using pickle::Name;
using pickle::Object;

constexpr int64_t kMostOpcodesOfArray = 1024;  // A real array needs about 50.
constexpr int64_t kMostOpcodes = 1 << 20;
/// The limit on values read from one dict. An object counts each time that it is referred to.
constexpr int64_t kMostValues = 1 << 14;
constexpr int kDeepestValue = 3;
constexpr size_t kLongestText = 256;

/// The names that a pickle of arrays may use.
enum class Tag : uint8_t { kDtype, kNdarray, kFromBuffer, kReconstruct, kScalar, kOrderedDict };

Tag tag_of(const Name& given) {
  const auto& [module, name] = given;
  if (module == "collections" && name == "OrderedDict") return Tag::kOrderedDict;
  if (module == "numpy" && name == "dtype") return Tag::kDtype;
  if (module == "numpy" && name == "ndarray") return Tag::kNdarray;
  for (const std::string core : {"numpy.core.", "numpy._core."}) {
    if (module == core + "numeric" && name == "_frombuffer") return Tag::kFromBuffer;
    if (module == core + "multiarray" && name == "_reconstruct") return Tag::kReconstruct;
    if (module == core + "multiarray" && name == "scalar") return Tag::kScalar;
  }
  throw InputError("the pickle names {}.{}; only plain NumPy arrays are read", excerpt(module),
                   excerpt(name));
}

void require(bool holds) {
  if (!holds) throw InputError("the pickle is not a plain array");
}

template <class T>
const T* get_if(const Object* object) {
  return object == nullptr ? nullptr : std::get_if<T>(&object->value);
}

template <class T>
const T& as(const Object* object) {
  require(get_if<T>(object) != nullptr);
  return *get_if<T>(object);
}

const std::vector<const Object*>& items_of(const Object* list, size_t least) {
  as<pickle::List>(list);
  require(list->items.size() >= least);
  return list->items;
}

std::string_view text_of(const Object* object) { return as<std::string_view>(object); }

Tag function_of(const Object* call) { return tag_of(as<Name>(as<Call>(call).function)); }

Shape shape_of(const Object* tuple) {
  Shape sides;
  for (const Object* side : items_of(tuple, 0)) sides.push_back(as<int64_t>(side));
  return sides;
}

/// Returns a type string such as "<f4". The byte order comes from the dtype's state.
std::string type_of(const Object* dtype) {
  require(function_of(dtype) == Tag::kDtype);
  return fmt::format("{}{}", text_of(items_of(dtype->state, 2)[1]).substr(0, 1),
                     text_of(items_of(as<Call>(dtype).arguments, 1)[0]).substr(0, 8));
}

Array array_of(const Object* object) {
  const Tag function = function_of(object);
  if (function == Tag::kReconstruct) {
    const auto& state = items_of(object->state, 5);
    return decode_numbers(type_of(state[2]), text_of(state[4]), shape_of(state[1]),
                          as<bool>(state[3]));
  }
  const auto& given = items_of(as<Call>(object).arguments, function == Tag::kScalar ? 2 : 4);
  if (function == Tag::kScalar) return decode_numbers(type_of(given[0]), text_of(given[1]), {});
  require(function == Tag::kFromBuffer);
  const std::string_view order = text_of(given[3]);
  if (order != "C" && order != "F")
    throw InputError("the pickle's array is in neither C nor Fortran order");
  return decode_numbers(type_of(given[1]), text_of(given[0]), shape_of(given[2]), order == "F");
}

/// Converts an object to JSON. Returns nullopt if the object is not plain data.
std::optional<Json> json_of(const Object& object, int depth, int64_t& budget) {
  if (--budget < 0 || depth > kDeepestValue) return std::nullopt;
  if (get_if<std::monostate>(&object) != nullptr) return Json();
  if (const auto* flag = get_if<bool>(&object)) return Json(*flag);
  if (const auto* integer = get_if<int64_t>(&object)) return Json(*integer);
  if (const auto* number = get_if<double>(&object)) return Json(*number);
  if (const auto* text = get_if<std::string_view>(&object))
    return Json(text->substr(0, kLongestText));
  Json json;
  if (get_if<pickle::List>(&object) != nullptr) {
    json = Json::array();
    for (const Object* item : object.items) {
      const std::optional<Json> value = json_of(*item, depth + 1, budget);
      if (!value) return std::nullopt;
      json.push_back(*value);
    }
    return json;
  }
  if (get_if<pickle::Dict>(&object) == nullptr) return std::nullopt;
  json = Json::object();
  for (size_t i = 1; i < object.items.size() && budget > 0; i += 2) {
    const auto* key = get_if<std::string_view>(object.items[i - 1]);
    const std::optional<Json> value = json_of(*object.items[i], depth + 1, budget);
    if (key != nullptr && value) json[key->substr(0, kLongestText)] = *value;
  }
  return json;
}

}  // namespace

Array unpickle_array(std::string_view pickle) {
  return array_of(Document(pickle, kMostOpcodesOfArray, tag_of).root);
}

Shape unpickle_shape(std::string_view pickle) {
  return shape_of(Document(pickle, kMostOpcodesOfArray, tag_of).root);
}

Arrays unpickle_arrays(std::string_view pickle) {
  const Document document(pickle, kMostOpcodes, tag_of);
  const Object* const root = document.root;
  if (get_if<pickle::Dict>(root) == nullptr &&
      (get_if<Call>(root) == nullptr || function_of(root) != Tag::kOrderedDict)) {
    throw InputError("the pickle is not a dict of arrays");
  }
  Arrays arrays;
  size_t bytes = 0;
  for (size_t i = 1; i < root->items.size(); i += 2) {
    const std::string_view name = text_of(root->items[i - 1]);
    const auto* number = get_if<double>(root->items[i]);
    Array array = number != nullptr ? Array::doubles({*number}) : array_of(root->items[i]);
    if (number != nullptr) array.reshape({});
    // A short pickle could refer to one large array many times.
    bytes += name.size() + array.bytes().size();
    if (bytes > 16 * pickle.size()) throw InputError("the pickle repeats its arrays too often");
    arrays[std::string(name)] = std::move(array);
  }
  return arrays;
}

Json find_in_pickle(std::string_view pickle, std::string_view key) {
  const Document document(pickle, kMostOpcodes, [](const Name&) {});
  for (const Object& object : document.objects) {
    for (size_t i = 0; get_if<pickle::Dict>(&object) != nullptr && i < object.items.size();
         i += 2) {
      const auto* name = get_if<std::string_view>(object.items[i]);
      int64_t budget = kMostValues;
      if (name != nullptr && *name == key) return json_of(object, 0, budget).value_or(Json());
    }
  }
  return {};
}

}  // namespace reverie::data
