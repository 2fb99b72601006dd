#include "nn/tensor.h"

#include <ATen/ops/from_blob.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "base/errors.h"
#include "nn/runtime/capture.h"
#include "nn/runtime/device.h"

namespace reverie::nn {
namespace {

// In the order of DType.
constexpr std::array kScalarTypes = {at::kFloat, at::kByte, at::kLong, at::kBool, at::kDouble};

at::ScalarType scalar_type(DType dtype) { return kScalarTypes.at(static_cast<size_t>(dtype)); }

}  // namespace

at::TensorOptions floats() { return at::device(current_device().place()).dtype(at::kFloat); }

Tensor to_tensor(const Array& array) {
  TORCH_CHECK(!is_capturing(), "a captured update cannot take values from the host");
  const Device& device = current_device();
  const at::ScalarType type = scalar_type(array.dtype());
  if (array.size() > 0 && !device.place().is_cpu()) {
    return device.upload(
        at::from_blob(const_cast<std::byte*>(array.bytes().data()), array.shape(), type));
  }
  Tensor tensor = at::empty(array.shape(), floats().dtype(type));
  std::ranges::copy(array.bytes(), static_cast<std::byte*>(tensor.data_ptr()));
  return tensor;
}

NamedTensors to_tensors(const Arrays& arrays) {
  NamedTensors tensors;
  for (const auto& [name, array] : arrays) tensors.emplace(name, to_tensor(array));
  return tensors;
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
