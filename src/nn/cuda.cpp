#include <ATen/Context.h>
#include <ATen/cuda/CUDAGraph.h>
#include <c10/core/Event.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAGuard.h>
#include <nccl.h>

#include <algorithm>
#include <cstdio>
#include <exception>

#include "nn/device.h"
#include "nn/gpu.h"

namespace reverie::nn {
namespace {

// libtorch keeps pinned memory for ever, so whole models do not go through it.
constexpr size_t kMostPinnedBytes = 256 << 20;

void check(ncclResult_t result) {
  TORCH_CHECK(result == ncclSuccess, "NCCL failed: ", ncclGetErrorString(result));
}

/// All work goes to one stream of its own, since the default stream cannot be captured.
class CudaDevice final : public Device {
 public:
  CudaDevice(c10::DeviceIndex index, const Team& team)
      : Device(team),
        work_(c10::cuda::getStreamFromPool(/*isHighPriority=*/false, index)),
        copies_(c10::cuda::getStreamFromPool(/*isHighPriority=*/false, index)) {
    at::globalContext().lazyInitDevice(c10::kCUDA);
    at::globalContext().setAllowTF32CuDNN(false);
    at::globalContext().setDeterministicCuDNN(true);
    if (team.is_connected()) connect();
  }

  // ncclCommDestroy would wait for learners that may have failed. Even this waits for any capture
  // that an error has cut short.
  ~CudaDevice() override {
    if (peers_ != nullptr && std::uncaught_exceptions() == 0) ncclCommAbort(peers_);
  }
  CudaDevice(const CudaDevice&) = delete;
  CudaDevice& operator=(const CudaDevice&) = delete;

  c10::Device place() const override { return work_.device(); }
  std::optional<c10::Stream> stream() const override { return work_.unwrap(); }

  /// Nothing waits for the copy but the work that follows it, so the next batch is drawn and sent
  /// while the GPU still learns from the last.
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
    Tensor all = at::empty(stacked(team().size(), x.sizes().vec()), x.options());
    check(ncclAllGather(x.data_ptr(), all.data_ptr(), x.numel(), ncclFloat, peers_, work_));
    return all;
  }

  std::function<void()> capture(const std::function<void()>& work) const override {
    work_.synchronize();
    c10::cuda::CUDACachingAllocator::emptyCache();  // The graph has a pool of its own.
    const auto graph = std::make_shared<at::cuda::CUDAGraph>();
    // A parallel evaluation goes on pinning memory, which the default mode would forbid.
    graph->capture_begin({0, 0}, cudaStreamCaptureModeThreadLocal);
    try {
      work();
    } catch (const std::exception& error) {
      cudaGraph_t unfinished = nullptr;
      if (cudaStreamEndCapture(work_, &unfinished) == cudaSuccess) cudaGraphDestroy(unfinished);
      TORCH_CHECK(false, "cannot capture the update (cuda_graphs=false avoids it): ", error.what());
    }
    graph->capture_end();
    graph->replay();  // Capturing has run nothing.
    return [graph] { graph->replay(); };
  }

 private:
  void connect() {
    ncclUniqueId id{};
    team().leader_does([&] { check(ncclGetUniqueId(&id)); });
    std::ranges::copy(team().from_leader({id.internal, sizeof(id.internal)}), id.internal);
    const c10::cuda::CUDAGuard on_device(place());
    check(ncclCommInitRank(&peers_, static_cast<int>(team().size()), id,
                           static_cast<int>(team().rank())));
  }

  c10::cuda::CUDAStream work_;
  c10::cuda::CUDAStream copies_;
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

const std::vector<Gpu>& gpus() {
  static const std::vector<Gpu> found = find_gpus();
  return found;
}

std::shared_ptr<const Device> open_gpu(int64_t index, const Team& team) {
  return std::make_shared<CudaDevice>(static_cast<c10::DeviceIndex>(index), team);
}

}  // namespace reverie::nn
