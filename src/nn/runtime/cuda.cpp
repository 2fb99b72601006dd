#include <ATen/Context.h>
#include <ATen/cuda/CUDAGraph.h>
#include <c10/core/Event.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAGuard.h>
#include <nccl.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <exception>
#include <list>
#include <mutex>

#include "kernels/cuda/kernel.h"
#include "nn/runtime/device.h"
#include "nn/runtime/gpu.h"

namespace reverie::nn {
namespace {

// libtorch never frees pinned memory, so large uploads such as whole models are not pinned.
constexpr size_t kMostPinnedBytes = 256 << 20;

void check(ncclResult_t result) {
  TORCH_CHECK(result == ncclSuccess, "NCCL failed: ", ncclGetErrorString(result));
}

// libtorch lets only one thread at a time create or destroy a graph.
std::mutex graphs_mutex;
std::atomic<int64_t> most_graph_nodes = 0;

/// A CUDA stream with a single user, unlike the shared streams in libtorch's pool. Streams are
/// recycled and never destroyed, because the allocator's blocks keep referring to them.
class OwnStream : public c10::cuda::CUDAStream {
 public:
  explicit OwnStream(c10::DeviceIndex index) : CUDAStream(take(index)) {}
  ~OwnStream() {
    const std::scoped_lock lock(mutex);
    idle().emplace(device_index(), stream());
  }
  OwnStream(const OwnStream&) = delete;
  OwnStream& operator=(const OwnStream&) = delete;

 private:
  static CUDAStream take(c10::DeviceIndex index) {
    at::globalContext().lazyInitDevice(c10::kCUDA);
    const std::scoped_lock lock(mutex);
    if (const auto entry = idle().extract(index))
      return c10::cuda::getStreamFromExternal(entry.mapped(), index);
    const c10::cuda::CUDAGuard on_device(index);
    cudaStream_t made = nullptr;
    C10_CUDA_CHECK(cudaStreamCreateWithFlags(&made, cudaStreamNonBlocking));
    return c10::cuda::getStreamFromExternal(made, index);
  }

  static std::multimap<c10::DeviceIndex, cudaStream_t>& idle() {
    static auto* const streams = new std::multimap<c10::DeviceIndex, cudaStream_t>();
    return *streams;  // A device may outlive any static object.
  }

  static inline std::mutex mutex;
};

/// Takes the stream, the allocators and the generator out of a failed capture. libtorch does that
/// only when a capture ends successfully, so a capture that CUDA has invalidated is restarted
/// first.
void abandon(at::cuda::CUDAGraph& graph, cudaStream_t stream) {
  cudaStreamCaptureStatus status{};
  cudaStreamIsCapturing(stream, &status);
  if (status != cudaStreamCaptureStatusActive) {
    cudaGraph_t none = nullptr;
    cudaStreamEndCapture(stream, &none);
    cudaGetLastError();
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal);
  }
  try {
    graph.capture_end();
  } catch (const c10::Error&) {  // NOLINT(bugprone-empty-catch): the first error is the cause.
  }
}

/// A GPU. All its work goes to one private stream, because the default stream cannot be captured.
class CudaDevice final : public Device {
 public:
  CudaDevice(c10::DeviceIndex index, const LearnerGroup& group)
      : Device(group), work_(index), copies_(index) {
    if (group.is_connected()) connect();
  }

  ~CudaDevice() override {
    end_graphs();  // NCCL hangs if graphs still exist.
    // ncclCommDestroy would wait for learners that may have failed. Even ncclCommAbort waits for a
    // capture that an error has interrupted, so it is skipped while an exception propagates.
    if (peers_ != nullptr && std::uncaught_exceptions() == 0) ncclCommAbort(peers_);
  }
  CudaDevice(const CudaDevice&) = delete;
  CudaDevice& operator=(const CudaDevice&) = delete;

  c10::Device place() const override { return work_.device(); }
  std::optional<c10::Stream> stream() const override { return work_.unwrap(); }

  /// Copies asynchronously: only later GPU work waits for the copy. The next batch can therefore be
  /// sampled and uploaded while the GPU still trains on the previous batch.
  Tensor upload(const Tensor& host) const override {
    if (host.nbytes() == 0 || host.nbytes() > kMostPinnedBytes) return host.to(place());
    const Tensor pinned = at::empty(host.sizes(), host.options().pinned_memory(true)).copy_(host);
    const c10::cuda::CUDAStreamGuard on_copies(copies_);
    Tensor copy = pinned.to(place(), host.scalar_type(), /*non_blocking=*/true);
    c10::Event copied(c10::kCUDA);
    copied.record(copies_);
    copied.block(work_);
    copy.record_stream(work_);
    return copy;
  }

  void average(const Tensor& x) const override {
    check(ncclAllReduce(x.data_ptr(), x.data_ptr(), x.numel(), ncclFloat, ncclAvg, peers_, work_));
  }

  Tensor gather(const Tensor& x) const override {
    Tensor all = at::empty(stacked(group().size(), x.sizes().vec()), x.options());
    check(ncclAllGather(x.data_ptr(), all.data_ptr(), x.numel(), ncclFloat, peers_, work_));
    return all;
  }

#if REVERIE_CUDA_KERNELS
  void launch(const kernels::cuda::Kernel& kernel) const override {
    const c10::cuda::CUDAGuard on_device(place());
    kernels::cuda::launch(kernel, work_);
    C10_CUDA_KERNEL_LAUNCH_CHECK();
  }
#endif

  std::function<void()> capture(const std::function<void()>& work) const override {
    work_.synchronize();
    const std::scoped_lock lock(graphs_mutex);
    c10::cuda::CUDACachingAllocator::emptyCache();  // The graph has a pool of its own.
    at::cuda::CUDAGraph* const graph = &graphs_.emplace_back(/*keep_graph=*/true);
    // A parallel evaluation keeps pinning memory, which the default capture mode would forbid.
    graph->capture_begin({0, 0}, cudaStreamCaptureModeThreadLocal);
    try {
      work();
    } catch (const std::exception& error) {
      abandon(*graph, work_);
      TORCH_CHECK(false, "cannot capture a CUDA graph (set cuda_graphs=false to run without one): ",
                  error.what());
    }
    graph->capture_end();
    size_t nodes = 0;
    C10_CUDA_CHECK(cudaGraphGetNodes(graph->raw_cuda_graph(), nullptr, &nodes));
    most_graph_nodes = std::max<int64_t>(most_graph_nodes, static_cast<int64_t>(nodes));
    graph->instantiate();
    graph->replay();  // Capturing does not execute the work.
    return [graph] { graph->replay(); };
  }

 private:
  void end_graphs() {
    const std::scoped_lock lock(graphs_mutex);
    graphs_.clear();
  }

  void connect() {
    ncclUniqueId id{};
    group().on_main([&] { check(ncclGetUniqueId(&id)); });
    std::ranges::copy(group().from_main({id.internal, sizeof(id.internal)}), id.internal);
    const c10::cuda::CUDAGuard on_device(place());
    check(ncclCommInitRank(&peers_, static_cast<int>(group().size()), id,
                           static_cast<int>(group().rank())));
  }

  OwnStream work_;
  OwnStream copies_;
  // The graphs are destroyed together, because destroying any one of them may free their stream's
  // cuBLAS workspace.
  mutable std::list<at::cuda::CUDAGraph> graphs_;
  ncclComm_t peers_ = nullptr;
};

std::vector<Gpu> find_gpus() {
  int driver = 0;
  if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) return {};
  int count = 0;
  if (const cudaError_t error = cudaGetDeviceCount(&count); error != cudaSuccess) {
    if (error != cudaErrorNoDevice)
      std::fprintf(stderr, "reverie: no GPU can be used: %s\n", cudaGetErrorString(error));
    return {};
  }
  std::vector<Gpu> found;
  for (int index = 0; index < count; ++index) {
    cudaDeviceProp properties{};
    C10_CUDA_CHECK(cudaGetDeviceProperties(&properties, index));
    found.push_back({.index = index,
                     .name = properties.name,
                     .id = {properties.uuid.bytes, sizeof(properties.uuid.bytes)},
                     .bytes = static_cast<double>(properties.totalGlobalMem)});
  }
  return found;
}

}  // namespace

bool is_built_for_cuda() { return true; }

bool has_cuda_kernels() { return REVERIE_CUDA_KERNELS; }

const std::vector<Gpu>& gpus() {
  static const std::vector<Gpu> found = find_gpus();
  return found;
}

std::shared_ptr<const Device> open_gpu(int64_t index, const LearnerGroup& group) {
  return std::make_shared<CudaDevice>(static_cast<c10::DeviceIndex>(index), group);
}

GpuUsage gpu_usage(int64_t index) {
  const auto stats =
      c10::cuda::CUDACachingAllocator::getDeviceStats(static_cast<c10::DeviceIndex>(index));
  return {.peak_bytes = static_cast<double>(stats.reserved_bytes[0].peak),  // Over all pools.
          .graph_nodes = most_graph_nodes};
}

}  // namespace reverie::nn
