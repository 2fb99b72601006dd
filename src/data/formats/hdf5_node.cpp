#include "data/formats/hdf5_node.h"

#include <hdf5.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/errors.h"
#include "base/text.h"
#include "data/codecs/numbers.h"
#include "data/limits.h"

namespace reverie::data {
namespace {

using Sides = std::vector<hsize_t>;

template <class Status>
Status checked(Status status) {
  if (status >= 0) return status;
  std::string cause = "no reason given";
  const auto note = [](unsigned depth, const H5E_error2_t* error, void* text) {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return herr_t{0};
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note, &cause);
  throw InputError("HDF5 failed: {}", excerpt(cause));
}

void quiet_library() {
  H5dont_atexit();  // HDF5's exit handler crashes after a failed write.
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  H5PLset_loading_state(0);  // Prevents a file from loading plugins.
}

void check_filters(hid_t creation) {
  for (int i = 0; i < checked(H5Pget_nfilters(creation)); ++i) {
    std::array<char, 64> name{};
    size_t values = 0;
    const H5Z_filter_t filter = checked(H5Pget_filter2(creation, i, nullptr, &values, nullptr,
                                                       name.size() - 1, name.data(), nullptr));
    if (H5Zfilter_avail(filter) > 0) continue;
    throw InputError(
        "it is compressed with the filter '{}' ({}), which HDF5 itself lacks; save it with gzip",
        excerpt(name.data()), filter);
  }
}

}  // namespace

Hdf5Node::Id::Id(int64_t id)
    : id_(new int64_t(checked(id)), [](const int64_t* held) {
        H5Idec_ref(*held);
        delete held;
      }) {}

Hdf5Node Hdf5Node::open(const Path& file) {
  quiet_library();
  const Id access(H5Pcreate(H5P_FILE_ACCESS));
  checked(H5Pset_file_locking(access, /*use_file_locking=*/false, /*ignore_when_disabled=*/true));
  const Id opened = within("the file is damaged or truncated",
                           [&] { return Id(H5Fopen(file.c_str(), H5F_ACC_RDONLY, access)); });
  return Hdf5Node(Id(H5Gopen2(opened, "/", H5P_DEFAULT)));
}

Hdf5Node Hdf5Node::create(const Path& file) {
  quiet_library();
  const Id created(H5Fcreate(file.c_str(), H5F_ACC_EXCL, H5P_DEFAULT, H5P_DEFAULT));
  return Hdf5Node(Id(H5Gopen2(created, "/", H5P_DEFAULT)));
}

bool Hdf5Node::is_group() const { return H5Iget_type(id_) == H5I_GROUP; }

std::vector<std::string> Hdf5Node::names() const {
  std::vector<std::string> names;
  const auto note = [](hid_t, const char* name, const H5L_info_t*, void* list) {
    static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return herr_t{0};
  };
  checked(
      H5Literate(id_, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, note, static_cast<void*>(&names)));
  std::ranges::sort(names, natural_less);
  return names;
}

Hdf5Node Hdf5Node::child(const std::string& name) const {
  if (checked(H5Lexists(id_, name.c_str(), H5P_DEFAULT)) == 0) throw InputError("it is missing");
  H5L_info_t link{};
  checked(H5Lget_info(id_, name.c_str(), &link, H5P_DEFAULT));
  if (link.type != H5L_TYPE_HARD) throw InputError("it is a link, and links are not followed");
  return Hdf5Node(Id(H5Oopen(id_, name.c_str(), H5P_DEFAULT)));
}

bool Hdf5Node::has_attribute(const std::string& name) const {
  return checked(H5Aexists(id_, name.c_str())) > 0;
}

std::optional<std::string> Hdf5Node::text_attribute(const std::string& name) const {
  if (!has_attribute(name)) return std::nullopt;
  const Id attribute(H5Aopen(id_, name.c_str(), H5P_DEFAULT));
  const Id type(H5Aget_type(attribute));
  if (H5Tis_variable_str(type) <= 0 ||
      H5Sget_simple_extent_npoints(Id(H5Aget_space(attribute))) != 1)
    return std::nullopt;
  char* text = nullptr;
  checked(H5Aread(attribute, type, static_cast<void*>(&text)));
  const std::unique_ptr<char, decltype(&H5free_memory)> owner(text, H5free_memory);
  return text == nullptr ? "" : text;
}

Shape Hdf5Node::shape() const {
  const Id space(H5Dget_space(id_));
  Sides sides(checked(H5Sget_simple_extent_ndims(space)));
  checked(H5Sget_simple_extent_dims(space, sides.data(), nullptr));
  if (sides.empty()) throw InputError("it is one value, not a list of steps");
  return {sides.begin(), sides.end()};
}

bool Hdf5Node::holds_text() const { return H5Tget_class(Id(H5Dget_type(id_))) == H5T_STRING; }

bool Hdf5Node::holds_blobs() const { return H5Tget_class(Id(H5Dget_type(id_))) == H5T_VLEN; }

Hdf5Node::Id Hdf5Node::type_of(DType dtype) {
  if (dtype == DType::kBool) {  // As h5py stores it.
    Id flag(H5Tenum_create(H5T_NATIVE_INT8));
    constexpr std::array<int8_t, 2> kValues = {0, 1};
    checked(H5Tenum_insert(flag, "FALSE", kValues.data()));
    checked(H5Tenum_insert(flag, "TRUE", &kValues[1]));
    return flag;
  }
  if (is_floating(dtype))
    return Id(H5Tcopy(dtype == DType::kFloat32 ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE));
  return Id(H5Tcopy(dtype == DType::kUint8 ? H5T_NATIVE_UINT8 : H5T_NATIVE_INT64));
}

DType Hdf5Node::dtype() const {
  const Id type(H5Dget_type(id_));
  const H5T_class_t kind = H5Tget_class(type);
  const size_t size = H5Tget_size(type);
  if (kind == H5T_FLOAT) return size <= 4 ? DType::kFloat32 : DType::kFloat64;
  if (kind == H5T_INTEGER && size == 1 && H5Tget_sign(type) == H5T_SGN_NONE) return DType::kUint8;
  if (kind == H5T_INTEGER || kind == H5T_ENUM) return DType::kInt64;
  throw InputError("it does not hold plain numbers");
}

void Hdf5Node::check_storage() const {
  const Id creation(H5Dget_create_plist(id_));
  const H5D_layout_t layout = H5Pget_layout(creation);
  if (layout == H5D_VIRTUAL || checked(H5Pget_external_count(creation)) > 0) {
    throw InputError("its values are in another file, and external storage is not read");
  }
  check_filters(creation);
  // Unwritten rows read as zeros, so a file could declare any number of them. Before 1.10.9, HDF5
  // misreports whether compressed or partial edge chunks were written, so the chunks are counted.
  const Shape all = shape();
  bool is_written = H5Dget_storage_size(id_) > 0;
  if (layout == H5D_CHUNKED) {
    Sides chunk(all.size());
    checked(H5Pget_chunk(creation, static_cast<int>(chunk.size()), chunk.data()));
    checked_bytes({chunk.begin(), chunk.end()},
                  static_cast<int64_t>(H5Tget_size(Id(H5Dget_type(id_)))), kLargestRead);
    double needed = 1;
    for (size_t axis = 0; axis < all.size(); ++axis)
      needed *= std::ceil(static_cast<double>(all[axis]) / static_cast<double>(chunk[axis]));
    hsize_t chunks = 0;
    if (is_written) checked(H5Dget_num_chunks(id_, Id(H5Dget_space(id_)), &chunks));
    is_written = static_cast<double>(chunks) >= needed;
  }
  if (!is_written && std::ranges::min(all) != 0)
    throw InputError("it declares {} rows, but not all were written", all[0]);
}

Array Hdf5Node::read(int64_t begin, int64_t end) const {
  if (begin == 0) check_storage();
  Shape part = shape();
  part[0] = end - begin;
  const DType type = dtype();
  checked_bytes(part, static_cast<int64_t>(size_of(type)), kLargestRead);
  Array values(type, part);
  if (values.size() == 0) return values;
  const Sides count(part.begin(), part.end());
  Sides start(count.size());
  start[0] = begin;
  const Id stored(H5Dget_space(id_));
  checked(
      H5Sselect_hyperslab(stored, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr));
  const Id held(H5Screate_simple(static_cast<int>(count.size()), count.data(), nullptr));
  checked(H5Dread(id_, type_of(type), held, stored, H5P_DEFAULT, values.bytes().data()));
  return values;
}

int64_t Hdf5Node::read_integer() const {
  if (H5Sget_simple_extent_npoints(Id(H5Dget_space(id_))) != 1)
    throw InputError("it is not one number");
  int64_t value = 0;
  checked(H5Dread(id_, H5T_NATIVE_INT64, H5S_ALL, H5S_ALL, H5P_DEFAULT, &value));
  return value;
}

std::vector<std::string> Hdf5Node::read_blobs() const {
  check_storage();
  std::vector<hvl_t> runs(checked_bytes(shape(), sizeof(hvl_t), kLargestCell) / sizeof(hvl_t));
  checked(H5Dread(id_, Id(H5Tvlen_create(H5T_NATIVE_UINT8)), H5S_ALL, H5S_ALL, H5P_DEFAULT,
                  runs.data()));
  std::vector<std::string> blobs;
  for (const hvl_t& run : runs) {
    const auto* const start = static_cast<const char*>(run.p);
    blobs.emplace_back(start, start + run.len);
    H5free_memory(run.p);
  }
  return blobs;
}

Hdf5Node Hdf5Node::add_group(const std::string& name) const {
  return Hdf5Node(Id(H5Gcreate2(id_, name.c_str(), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT)));
}

void Hdf5Node::add_dataset(const std::string& name, const Array& values) const {
  const Sides sides(values.shape().begin(), values.shape().end());
  const auto rank = static_cast<int>(sides.size());
  const Id creation(H5Pcreate(H5P_DATASET_CREATE));
  if (rank > 2) {  // Images compress well.
    Sides frame = sides;
    frame[0] = 1;
    checked(H5Pset_chunk(creation, rank, frame.data()));
    checked(H5Pset_deflate(creation, 1));
  }
  const Id type = type_of(values.dtype());
  const Id dataset(H5Dcreate2(id_, name.c_str(), type,
                              Id(H5Screate_simple(rank, sides.data(), nullptr)), H5P_DEFAULT,
                              creation, H5P_DEFAULT));
  checked(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.bytes().data()));
  checked(H5Dflush(dataset));
}

void Hdf5Node::add_attribute(const std::string& name, int64_t value) const {
  const Id attribute(H5Acreate2(id_, name.c_str(), H5T_NATIVE_INT64, Id(H5Screate(H5S_SCALAR)),
                                H5P_DEFAULT, H5P_DEFAULT));
  checked(H5Awrite(attribute, H5T_NATIVE_INT64, &value));
}

void Hdf5Node::flush() const { checked(H5Fflush(id_, H5F_SCOPE_GLOBAL)); }

}  // namespace reverie::data
