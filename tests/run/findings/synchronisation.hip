#ifdef FIXED
#define EITHER(faulty, fixed) fixed
#else
#define EITHER(faulty, fixed) faulty
#endif

// cuf: run --grid 1 --block 32 --arg a=iota:32
__global__ void within_a_warp(int *a) {
    __shared__ int s[32];
    s[threadIdx.x] = a[threadIdx.x];
    EITHER(, __syncwarp());
    a[threadIdx.x] = s[threadIdx.x ^ 1];  // finds data-race: race in shared memory
}

// cuf: run --grid 4 --block 1 --arg parts=zeros:4 --arg done=0, --arg total=0,
__global__ void last_block_sums(int *parts, int *done, int *total) {
    parts[blockIdx.x] = blockIdx.x + 1;
    EITHER(, __threadfence());
    if (atomicAdd(done, 1) == gridDim.x - 1) {
        for (int i = 0; i < gridDim.x; i++) *total += parts[i];  // finds data-race: writes it at line 17
    }
}

// cuf: run --grid 1 --block 32 --arg largest=0,
__global__ void compare_and_swap(int *largest) {
    int mine = threadIdx.x, seen = *largest;  // finds data-race: reads `largest[0]`
    while (seen < mine) seen = EITHER((*largest = mine), atomicCAS(largest, seen, mine));
}

// cuf: run --grid 1 --block 32 --shared 128 --arg a=iota:32
__global__ void too_little_shared(float *a) {
    extern __shared__ EITHER(double, float) s[];
    s[threadIdx.x] = a[threadIdx.x];  // finds out-of-bounds: `s[16]`, which is out of bounds for 16 elements
}

struct Node { int value; Node *next; };

// cuf: run --grid 1 --block 1 --arg node=1,0 --arg out=0,
__global__ void null_pointer(Node node, int *out) {
    *out = EITHER(true, node.next) ? node.next->value : 0;  // finds invalid-address: in no array
}

__device__ int depth(int n) { return n == 0 ? 0 : 1 + depth(n - 1) % 77; }  // finds trap: stack

// cuf: run --grid 1 --block 1 --arg out=5,
__global__ void runaway_recursion(int *out) { *out = depth(EITHER(-*out, *out)); }

// cuf: run --grid 1 --block 2 --arg out=5,6
__global__ void use_after_free(int *out) {
    int *kept = (int *)malloc(out[threadIdx.x] * sizeof(int));
    kept[4] = 1;
    EITHER(free(kept), );
    out[threadIdx.x] = kept[4];  // finds invalid-address: in no array
    EITHER(, free(kept));
}

// cuf: run --grid 1 --block 64 --arg a=iota:64
__global__ void partial_sums(int *a) {
    __shared__ int sums[32];
    if (threadIdx.x < 4) sums[threadIdx.x] = a[threadIdx.x];
    __syncthreads();
    if (threadIdx.x >= 32) return;
    int sum = sums[threadIdx.x];  // finds uninitialised-shared: `sums[4]`
    for (int gap = 1; gap < EITHER(8, 4); gap *= 2) sum += __shfl_xor(sum, gap);
    if (threadIdx.x == 0) a[0] = sum;
}

// cuf: run --grid 2 --block 1 --arg lock=0, --arg total=0,
__global__ void lock_freed_by_a_store(int *lock, int *total) {
    while (atomicCAS(lock, 0, 1) == 1) {}
    *total += 1;  // finds data-race: `total[0]`
    EITHER(atomicExch(lock, 0), (__threadfence(), *lock = 0));
}
