// All that only nvcc can compile. The kernels' bodies are in the headers.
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

// Asked for only one block at a time, ptxas spills no registers to make room for more.
template <class Column, class Call>
__global__ void __launch_bounds__(kMostLanesOf<Call>, 1) run(const Call call) {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();  // Until the kernel before this has ended.
  cudaTriggerProgrammaticLaunchCompletion();
#endif
  run_thread<Column>(call, static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x), CudaThread());
}

/// From Hopper on, a kernel may start while the one before it still runs, and wait by itself. That
/// hides much of a launch's cost.
template <class Column, class Call>
void launch_call(const Call& call, cudaStream_t stream) {
  cudaFuncAttributes compiled{};
  cudaFuncGetAttributes(&compiled, run<Column, Call>);
  cudaLaunchAttribute early{.id = cudaLaunchAttributeProgrammaticStreamSerialization};
  early.val.programmaticStreamSerializationAllowed = 1;
  const Blocks blocks(call.grid);
  const cudaLaunchConfig_t config{
      .gridDim = dim3(blocks.count),
      .blockDim = dim3(blocks.threads),
      .stream = stream,
      .attrs = &early,
      .numAttrs = compiled.ptxVersion >= 90 && !getenv("X_NOPDL") ? 1U : 0U};
  cudaLaunchKernelEx(&config, run<Column, Call>, call);
}

}  // namespace

void launch(const Kernel& kernel, cudaStream_t stream) {
  std::visit(
      [&](const auto& call) {
        with_column(call, [&](auto column) { launch_call<decltype(column)>(call, stream); });
      },
      kernel.call);
}

}  // namespace reverie::kernels::cuda
