// The only code that needs nvcc. The kernels' bodies are in the headers.
#include "kernels/cuda/kernel.h"
#include "kernels/cuda/threads.h"

namespace reverie::kernels::cuda {
namespace {

struct CudaThread {
  __device__ float shuffle_xor(unsigned mask, float x, int step) const {
    return __shfl_xor_sync(mask, x, step);
  }
  __device__ void sync_block() const { __syncthreads(); }
  __device__ float* shared_floats() const {
    __shared__ float of_warps[kMostLanes / kWarpSize];  // NOLINT(modernize-avoid-c-arrays)
    return of_warps;
  }
};

// The launch bounds ask for one block at a time, so ptxas does not spill registers to fit more.
template <class Column, class Call>
__global__ void __launch_bounds__(kMostLanesOf<Call>, 1) run(const Call call) {
  run_thread<Column>(call, static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x), CudaThread());
}

template <class Call>
void launch_call(const Call& call, cudaStream_t stream) {
  const Blocks blocks(call.grid);
  with_column(call, [&]<class Column>(Column) {
    run<Column><<<blocks.count, blocks.threads, 0, stream>>>(call);
  });
}

}  // namespace

void launch(const Kernel& kernel, cudaStream_t stream) {
  std::visit([&](const auto& call) { launch_call(call, stream); }, kernel.call);
}

}  // namespace reverie::kernels::cuda
