#include "data/formats/spaces.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "base/text.h"
#include "data/codecs/cell.h"
#include "data/codecs/numbers.h"
#include "data/codecs/packed.h"
#include "data/limits.h"

namespace reverie::data {
namespace {

/// The JSON keys and array encoding in which Minari or RLlib describes a space.
struct Dialect {
  const char* type_key;
  const char* children_key;
  Array (*read_array)(const Json&);
};

constexpr Dialect kMinari = {"type", "subspaces",
                             [](const Json& list) { return cell_of(list).at(""); }};
constexpr Dialect kRllib = {"space", "spaces",
                            [](const Json& text) { return unpack_npy(text.get<std::string>()); }};

/// Returns the bounds, or a single bound if all are equal. Huge bounds become infinite, because
/// some spaces write "unbounded" as a huge number.
std::vector<double> bounds_of(const Array& array) {
  std::vector<double> bounds = to_doubles(array);
  for (double& bound : bounds)
    bound = std::abs(bound) < 1e30 ? bound : std::copysign(HUGE_VAL, bound);
  if (std::ranges::adjacent_find(bounds, std::not_equal_to()) == bounds.end()) bounds.resize(1);
  return bounds;
}

DType dtype_for(const std::string& name) {
  if (name == "uint8" || name == "|u1") return DType::kUint8;
  if (name == "float32" || name == "<f4") return DType::kFloat32;
  return name.find('f') == std::string::npos ? DType::kInt64 : DType::kFloat64;
}

GymLeaf multi_discrete(const Json& space, const Dialect& dialect) {
  const Array counts = dialect.read_array(space.at("nvec"));
  GymLeaf leaf{.kind = GymLeaf::Kind::kDiscrete,
               .dtype = DType::kInt64,
               .shape = counts.shape(),
               .low = {0}};
  if (space.contains("start")) leaf.low = bounds_of(dialect.read_array(space["start"]));
  for (const double count : to_doubles(counts))
    leaf.high.push_back(leaf.least(leaf.high.size()) + count - 1);
  return leaf;
}

std::optional<GymLeaf> leaf_of(const std::string& type, const Json& space, const Dialect& dialect) {
  if (type == "discrete") return GymLeaf::discrete(space.at("n"), space.value("start", int64_t{0}));
  if (type == "multidiscrete") return multi_discrete(space, dialect);
  if (type == "multibinary") {
    const Json& sides = space.at("n");
    return GymLeaf{.kind = GymLeaf::Kind::kBinary,
                   .dtype = DType::kInt64,
                   .shape = sides.is_array() ? sides.get<Shape>() : Shape{sides.get<int64_t>()},
                   .low = {0},
                   .high = {1}};
  }
  if (type != "box") return std::nullopt;
  return GymLeaf{.dtype = dtype_for(space.at("dtype")),
                 .shape = space.at("shape"),
                 .low = bounds_of(dialect.read_array(space.at("low"))),
                 .high = bounds_of(dialect.read_array(space.at("high")))};
}

/// Throws if a leaf's bounds are invalid. Returns false if the leaf has no elements.
bool check_leaf(const GymLeaf& leaf) {
  const int64_t size = checked_bytes(leaf.shape, 1, kLargestStep);
  for (int64_t i = 0; i < std::min(size, std::max(std::ssize(leaf.low), std::ssize(leaf.high)));
       ++i) {
    const double range = leaf.most(i) - leaf.least(i);
    if (range >= 0 && (leaf.kind == GymLeaf::Kind::kBox || range < kMostClasses)) continue;
    throw InputError("its space is empty, or has over {} discrete values", kMostClasses);
  }
  return size > 0;
}

void add_leaves(GymSpace& layout, const std::string& path, const Json& space,
                const Dialect& dialect) {
  std::string type = lowercase(space.at(dialect.type_key).get<std::string>());
  std::erase(type, '-');
  if (type == "dict" || type == "tuple") {
    for (const auto& [name, child] : space.at(dialect.children_key).items()) {
      add_leaves(layout, join_path(path, name), child, dialect);
    }
  } else if (const auto leaf = leaf_of(type, space, dialect); leaf && check_leaf(*leaf)) {
    layout[path] = *leaf;
  }
}

GymSpace layout_of(const Json& space, const std::string& root, const Dialect& dialect) try {
  GymSpace layout;
  add_leaves(layout, "", space, dialect);
  if (auto lone = layout.extract("")) layout[root] = lone.mapped();
  if (layout.empty()) throw InputError("its {} space holds no numbers", root);
  return layout;
} catch (const Json::exception&) {
  throw InputError("its {} space is malformed", root);
} catch (const std::out_of_range&) {
  throw InputError("its {} space has ragged bounds", root);
}

/// Returns nested lists of the given shape, whose elements are `value(0)`, `value(1)` and so on.
Json nested(std::span<const int64_t> shape, const std::function<Json(size_t)>& value,
            size_t first = 0) {
  if (shape.empty()) return value(first);
  Json list = Json::array();
  for (int64_t i = 0; i < shape[0]; ++i)
    list.push_back(nested(shape.subspan(1), value, first * shape[0] + i));
  return list;
}

Json minari_leaf(const GymLeaf& leaf) {
  const auto number = [&](double value) {
    if (!is_floating(leaf.dtype)) return Json(std::llround(std::clamp(value, -0x1p62, 0x1p62)));
    return std::isfinite(value) ? Json(value) : Json(std::copysign(1e308, value));
  };
  const Json low = nested(leaf.shape, [&](size_t i) { return number(leaf.least(i)); });
  if (leaf.kind == GymLeaf::Kind::kBinary) {
    return {{"type", "MultiBinary"},
            {"n", leaf.shape.size() == 1 ? Json(leaf.shape[0]) : Json(leaf.shape)}};
  }
  if (leaf.kind == GymLeaf::Kind::kBox) {
    return {{"type", "Box"},
            {"dtype", name_of(leaf.dtype)},
            {"shape", leaf.shape},
            {"low", low},
            {"high", nested(leaf.shape, [&](size_t i) { return number(leaf.most(i)); })}};
  }
  const Json counts =
      nested(leaf.shape, [&](size_t i) { return number(leaf.most(i) - leaf.least(i) + 1); });
  const bool many = !leaf.shape.empty();
  return {{"type", many ? "MultiDiscrete" : "Discrete"},
          {"dtype", "int64"},
          {"start", low},
          {many ? "nvec" : "n", counts}};
}

Json minari_space(const Tree& tree, const GymSpace& layout) {
  if (tree.children.empty()) return minari_leaf(layout.at(tree.key));
  Json children;
  for (const Tree& child : tree.children) {
    (tree.is_tuple() ? children[children.size()] : children[child.name]) =
        minari_space(child, layout);
  }
  return {{"type", tree.is_tuple() ? "Tuple" : "Dict"}, {"subspaces", children}};
}

}  // namespace

GymSpace from_minari_space(const std::string& text, const std::string& root) {
  return layout_of(parse_json(text), root, kMinari);
}

std::string to_minari_space(const GymSpace& layout, const std::string& root) {
  std::string text = minari_space(Tree(layout, root), layout).dump();
  // JSON has no infinity, so `minari_leaf` wrote this number. Replace it with Python's `Infinity`.
  constexpr std::string_view kStandIn = "1e+308";
  std::string result;
  for (const auto part : std::views::split(text, kStandIn)) {
    result.append(result.empty() ? "" : "Infinity").append(part.begin(), part.end());
  }
  return result;
}

GymSpace from_rllib_space(const Json& space, const std::string& root) {
  return layout_of(space, root, kRllib);
}

Tree::Tree(const GymSpace& layout, const std::string& root) {
  if (layout.size() == 1 && layout.contains(root)) {
    key = root;
    return;
  }
  for (const auto& [path, leaf] : layout) {
    Tree* node = this;
    for (const auto part : std::views::split(path, '/')) {
      const std::string step(part.begin(), part.end());
      auto child = std::ranges::lower_bound(node->children, step, natural_less, &Tree::name);
      if (child == node->children.end() || child->name != step)
        child = node->children.emplace(child, step);
      node = &*child;
    }
    node->key = path;
  }
}

bool Tree::is_tuple() const {
  size_t index = 0;
  return std::ranges::all_of(
      children, [&](const Tree& child) { return child.name == std::to_string(index++); });
}

}  // namespace reverie::data
