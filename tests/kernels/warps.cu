// cuf: run --grid 3 --block 64 --arg total=0,
extern "C" __global__ void warp_sum(const int *in, int *total) {
    int value = in[blockIdx.x * blockDim.x + threadIdx.x];
    for (int distance = 16; distance > 0; distance /= 2) value += __shfl_down_sync(~0u, value, distance);
    if (threadIdx.x % 32 == 0) atomicAdd(total, value);
}

// cuf: run --grid 1 --block 64
extern "C" __global__ void votes(const int *in, const double *real, unsigned *out, double *moved) {
    int t = threadIdx.x, value = in[t];
    out[4 * t] = __ballot_sync(~0u, value & 1);
    out[4 * t + 1] = __any_sync(~0u, value == 3) + 2 * __all_sync(~0u, value < 15);
    out[4 * t + 2] = __shfl_up_sync(~0u, value, 3, 8) + 100 * __shfl_sync(~0u, value, t + 5, 16);
    out[4 * t + 3] = __syncthreads_count(value > 7);
    moved[t] = __shfl_xor_sync(~0u, real[t], 5);
}

template <typename T> __device__ T larger(T a, T b) { return a > b ? a : b; }

// cuf: run --grid 2 --block 64 --shared 512
extern "C" __global__ void block_maximum(const double *in, double *out) {
    extern __shared__ double dynamic_shared[];
    unsigned t = threadIdx.x;
    dynamic_shared[t] = in[blockIdx.x * blockDim.x + t];
    for (unsigned half = blockDim.x / 2; half; half >>= 1) {
        __syncthreads();
        if (t < half) dynamic_shared[t] = larger(dynamic_shared[t], dynamic_shared[t + half]);
    }
    if (t == 0) out[blockIdx.x] = dynamic_shared[0];
}

// cuf: run --arg width=32 --arg height=16 --block 8,8
extern "C" __global__ void transpose(const short *in, short *out, int width, int height) {
    __shared__ short tile[8][9];
    int x = blockIdx.x * 8, y = blockIdx.y * 8;
    tile[threadIdx.y][threadIdx.x] = in[(y + threadIdx.y) * width + x + threadIdx.x];
    __syncthreads();
    out[(x + threadIdx.y) * height + y + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}

// cuf: run --grid 3 --block 40 --arg lock=0, --arg total=0,
extern "C" __global__ void spin_lock(const int *in, int *lock, int *total) {
    while (atomicCAS(lock, 0, 1) != 0) {}
    __threadfence();
    *total += in[blockIdx.x * blockDim.x + threadIdx.x];
    __threadfence();
    atomicExch(lock, 0);
}

__device__ int ways(int n, int *calls) {
    int own = 1;
    int count = n < 2 ? 1 : ways(n - 1, &own) + ways(n - 2, &own);
    *calls += own;
    return count;
}

// cuf: run --grid 1 --block 32
extern "C" __global__ void recursion(int *out) {
    int calls = 0, count = ways(threadIdx.x % 7, &calls);
    out[threadIdx.x] = 1000 * count + calls;
}

// cuf: run --grid 1 --block 64
extern "C" __global__ void library(const float *in, float *single, double *twice) {
    float x = in[threadIdx.x] + 0.125f, *s = single + 6 * threadIdx.x;
    double y = x, *d = twice + 6 * threadIdx.x;
    s[0] = expf(x) + logf(x), s[1] = sinf(1048576 * x), s[2] = powf(x, 1.5f), s[3] = tanhf(x);
    s[4] = erfcf(x) / cbrtf(x), s[5] = fminf(floorf(8 * x), 5) + copysignf(asinf(x / 2), -x);
    d[0] = exp(y) + log(y), d[1] = cos(1099511627776 * y), d[2] = pow(y, 1.5), d[3] = atan2(y, -2.0);
    d[4] = lgamma(y + 3) + j0(8 * y), d[5] = fmod(1024 * y, 0.375) + llrint(100 * y);
}

// cuf: run --grid 1 --block 64
extern "C" __global__ void bits(const unsigned char *in, long long *out) {
    int t = threadIdx.x;
    unsigned long long wide = (in[t] + 1ULL + t) * 0x9E3779B97F4A7C15ULL;
    unsigned u = wide >> 20;
    long long *o = out + 10 * t;
    o[0] = (long long)wide / (t - 70), o[1] = wide % 1000003, o[2] = (int)u >> t % 32, o[3] = u << 7 | u >> 25;
    o[4] = (signed char)u * (short)wide, o[5] = u >> 5 & 0x3ff, o[6] = (int)u / 10 + (int)u % 7;
    o[7] = (u & 0xff) << 24 | (u >> 8 & 0xff) << 16 | u >> 16, o[8] = (float)wide / 1024;
    o[9] = (unsigned short)u < (unsigned short)wide ? (long long)wide >> t : -(long long)u;
}
