#include "nn/runtime/loops.h"

#include <ATen/TensorUtils.h>
#include <c10/util/accumulate.h>

#include <array>

#include "nn/runtime/shares.h"

namespace reverie::nn {
namespace {

/// A view of a tensor as rows. A row is either contiguous or one value repeated.
template <class T>
struct Walk {
  T* data;
  int64_t row_stride;
  bool repeats;
};

/// Calls `use` with one reader for each walk. A reader maps a row and a column to a value.
void with_readers(const auto& use) { use(); }

template <class T>
void with_readers(const auto& use, Walk<T> walk, auto... others) {
  const auto go_on = [&](auto reader) {
    with_readers([&](auto... readers) { use(reader, readers...); }, others...);
  };
  if (walk.repeats)
    return go_on([=](int64_t row, int64_t) { return walk.data[row * walk.row_stride]; });
  go_on([=](int64_t row, int64_t i) { return walk.data[row * walk.row_stride + i]; });
}

template <class T>
constexpr at::ScalarType kScalarType = c10::CppTypeToScalarType<T>::value;

/// Returns a task that applies `operation` elementwise to `inputs`, whose types are `In`, and
/// writes `out`.
template <class Out, class... In>
std::optional<Task> loop(auto operation, const Tensor& out, const auto&... inputs) {
  if (out.scalar_type() != kScalarType<Out> || ((inputs.scalar_type() != kScalarType<In>) || ...))
    return std::nullopt;
  // Find the widest rows that every tensor's layout allows.
  for (int64_t axes = 0; axes <= out.dim(); ++axes) {
    const int64_t rows = c10::multiply_integers(out.sizes().slice(0, axes));
    const int64_t width = out.numel() / rows;
    bool suits = true;
    const auto walk = [&]<class T>(const Tensor& x, T* data) {
      const Tensor spread = x.expand(out.sizes());
      const auto strides = at::detail::computeStride(spread.sizes(), spread.strides(),
                                                     at::IntArrayRef({rows, width}));
      suits = suits && strides && (width == 1 || (*strides)[1] <= 1);
      return suits ? Walk<T>{data, (*strides)[0], width > 1 && (*strides)[1] == 0} : Walk<T>{};
    };
    const Walk<Out> to = walk(out, out.data_ptr<Out>());
    const std::tuple from(walk(inputs, inputs.template const_data_ptr<In>())...);
    if (!suits) continue;
    const auto work = [operation, rows, width, to, from, alive = std::array{out, inputs...}] {
      const auto fill = [&](auto... readers) {
        for (int64_t row = 0; row < rows; ++row) {
          Out* const values = to.data + row * to.row_stride;
          const int64_t count = width;
#pragma omp simd
          for (int64_t i = 0; i < count; ++i) values[i] = operation(readers(row, i)...);
        }
      };
      std::apply([&](auto... walks) { with_readers(fill, walks...); }, from);
    };
    return Task{.work = work, .extents = {extent_of(out, true), extent_of(inputs, false)...}};
  }
  return std::nullopt;
}

}  // namespace

std::optional<Task> copying_loop(const Tensor& out, const Tensor& from) {
  const auto same = [](auto x) { return x; };
  if (out.scalar_type() == at::kLong) return loop<int64_t, int64_t>(same, out, from);
  if (from.scalar_type() == at::kByte) return loop<float, uint8_t>(same, out, from);
  return loop<float, float>(same, out, from);
}

std::optional<Task> arithmetic_loop(std::string_view name, const Tensor& out,
                                    const std::function<Tensor(size_t)>& operand) {
  const auto by = [&](auto operation) {
    return loop<float, float, float>(operation, out, operand(0), operand(1));
  };
  if (name == "aten::add") return by(std::plus());
  if (name == "aten::sub") return by(std::minus());
  if (name == "aten::mul") return by(std::multiplies());
  if (name == "aten::div") return by(std::divides());
  return std::nullopt;
}

std::optional<Task> choosing_loop(const Tensor& out, const Tensor& condition, const Tensor& yes,
                                  const Tensor& no) {
  const auto choose = [](bool is_yes, auto first, auto second) { return is_yes ? first : second; };
  if (out.scalar_type() == at::kLong)
    return loop<int64_t, bool, int64_t, int64_t>(choose, out, condition, yes, no);
  return loop<float, bool, float, float>(choose, out, condition, yes, no);
}

}  // namespace reverie::nn
