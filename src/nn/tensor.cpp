#include "nn/tensor.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "core/errors.h"

namespace reverie::nn {
namespace {

// In the order of DType.
constexpr std::array kScalarTypes = {at::kFloat, at::kByte, at::kLong, at::kBool, at::kDouble};

at::ScalarType scalar_type(DType dtype) { return kScalarTypes.at(static_cast<size_t>(dtype)); }

}  // namespace

Tensor to_tensor(const Array& array) {
  Tensor tensor = at::empty(array.shape(), scalar_type(array.dtype()));
  std::ranges::copy(array.bytes(), static_cast<std::byte*>(tensor.data_ptr()));
  return tensor;
}

Array to_array(const Tensor& tensor) {
  const Tensor dense = tensor.detach().cpu().contiguous();
  const auto* const type = std::ranges::find(kScalarTypes, dense.scalar_type());
  Array array(static_cast<DType>(type - kScalarTypes.begin()), dense.sizes().vec());
  std::copy_n(static_cast<const std::byte*>(dense.const_data_ptr()), dense.nbytes(),
              array.bytes().begin());
  return array;
}

Arrays to_arrays(const NamedTensors& tensors) {
  Arrays arrays;
  for (const auto& [name, tensor] : tensors) arrays.emplace(name, to_array(tensor));
  return arrays;
}

void assign(const NamedTensors& tensors, const Arrays& arrays) {
  for (const auto& [name, array] : arrays) {
    if (!tensors.contains(name)) throw InputError("the model has no '{}'", excerpt(name));
  }
  for (const auto& [name, tensor] : tensors) {
    if (!arrays.contains(name)) throw InputError("'{}' is missing", name);
    const Array& array = arrays.at(name);
    if (tensor.sizes() != at::IntArrayRef(array.shape()) ||
        tensor.scalar_type() != scalar_type(array.dtype())) {
      throw InputError("'{}' is {} {}, but the model needs {}", name, name_of(array.dtype()),
                       array.shape(), tensor.sizes().vec());
    }
  }
  for (const auto& [name, tensor] : tensors) tensor.detach().copy_(to_tensor(arrays.at(name)));
}

}  // namespace reverie::nn
