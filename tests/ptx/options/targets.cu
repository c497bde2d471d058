// run: --kernel plain --arch sm_90a --cuda-version 12.4
// has: .version 8.4 .target sm_90a
// run: --kernel plain --arch sm_custom --cuda-custom-sm sm_111 --cuda-custom-ptx 222
// has: .version 22.2 .target sm_111
// has: 1110
// run: --kernel plain --arch sm_custom --cuda-custom-sm sm_111
// status: 2
// run: --kernel plain --arch sm_90 --cuda-version 11.0
// status: 2
// The version is the lowest that the target and the code need.
// run: --kernel plain --arch sm_50
// has: .version 4.0
// run: --kernel shuffles --arch sm_50
// has: .version 6.0
// run: --kernel shuffles --arch sm_50 --cuda-version 8.0
// has: shfl.down.b32
// run: --kernel matches --arch sm_60
// status: 1
// has: target-too-old
// has: needs sm_70 or later
// run: --kernel matches --arch sm_70
// has: match.any.sync.b32
// run: --kernel adds --arch sm_50
// has: atom.global.cas.b64
// run: --kernel adds --arch sm_60
// has: atom.global.add.f64
__global__ void plain(int *x) { *x = __CUDA_ARCH__; }

__global__ void shuffles(int *x) { *x = __shfl_down_sync(~0u, *x, 1); }

__global__ void matches(int *x) { *x = __match_any_sync(~0u, *x); }

__global__ void adds(double *x) { atomicAdd(x, 1.0); }
