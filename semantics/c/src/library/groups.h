// Cooperative groups: blocks, tiles of a warp, active lanes, and the grid.
#ifndef __CUF_GROUPS_H
#define __CUF_GROUPS_H

namespace cooperative_groups {

// It has no body, so that what needs it is refused.
__device__ void __tile_wider_than_a_warp();

__device__ unsigned __rank() { return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z); }
__device__ unsigned __threads() { return blockDim.x * blockDim.y * blockDim.z; }

// The lanes of this thread's tile.
__device__ unsigned __lanes(unsigned __size) {
    return __size >= 32 ? ~0u : (1u << __size) - 1 << (__rank() % 32 & ~(__size - 1));
}

struct thread_group {
    // Of a tile; zero for the block.
    unsigned __size;
    __device__ unsigned size() const { return __size ? __size : __threads(); }
    __device__ unsigned num_threads() const { return size(); }
    __device__ unsigned thread_rank() const { return __size ? __rank() % __size : __rank(); }
    __device__ void sync() const {
        if (__size == 0) __syncthreads();
        else __syncwarp(__lanes(__size));
    }
};

struct thread_block {
    __device__ static void sync() { __syncthreads(); }
    __device__ static unsigned size() { return __threads(); }
    __device__ static unsigned num_threads() { return __threads(); }
    __device__ static unsigned thread_rank() { return __rank(); }
    __device__ static dim3 group_index() { return blockIdx; }
    __device__ static dim3 thread_index() { return threadIdx; }
    __device__ static dim3 group_dim() { return blockDim; }
    __device__ static dim3 dim_threads() { return blockDim; }
    __device__ operator thread_group() const { return thread_group{0}; }
};

template <unsigned _N, class _Parent = void> struct thread_block_tile {
    // Of the group that was cut into tiles.
    unsigned __whole;
    __device__ thread_block_tile(unsigned __count) : __whole(__count) {
        if constexpr (_N > 32) __tile_wider_than_a_warp();
    }
    template <class _Other>
    __device__ thread_block_tile(const thread_block_tile<_N, _Other> &__tile) : __whole(__tile.__whole) {}
    static constexpr unsigned size() { return _N; }
    static constexpr unsigned num_threads() { return _N; }
    __device__ static unsigned thread_rank() { return __rank() % _N; }
    __device__ unsigned meta_group_rank() const { return __rank() % __whole / _N; }
    __device__ unsigned meta_group_size() const { return (__whole + _N - 1) / _N; }
    __device__ static void sync() { __syncwarp(__lanes(_N)); }
    template <class _T> __device__ _T shfl(_T __x, int __from) const { return __shfl(__x, __from, _N); }
    template <class _T> __device__ _T shfl_up(_T __x, unsigned __by) const { return __shfl_up(__x, __by, _N); }
    template <class _T> __device__ _T shfl_down(_T __x, unsigned __by) const { return __shfl_down(__x, __by, _N); }
    template <class _T> __device__ _T shfl_xor(_T __x, int __bits) const { return __shfl_xor(__x, __bits, _N); }
    __device__ unsigned ballot(int __holds) const {
        return __ballot(__holds) >> (__rank() % warpSize & ~(_N - 1)) & (1ull << _N) - 1;
    }
    __device__ int any(int __holds) const { return ballot(__holds) != 0; }
    __device__ int all(int __holds) const { return ballot(!__holds) == 0; }
    __device__ operator thread_group() const { return thread_group{_N}; }
};

// The lanes that were active when it was made.
struct coalesced_group {
    unsigned long long __members;
    __device__ unsigned size() const { return __popcll(__members); }
    __device__ unsigned num_threads() const { return size(); }
    __device__ unsigned thread_rank() const { return __popcll(__members & (1ull << __rank() % warpSize) - 1); }
    __device__ void sync() const { __syncwarp(__members); }
    __device__ int __lane_of(unsigned __place) const {
        unsigned long long __rest = __members;
        while (__place--) __rest &= __rest - 1;
        return __ffsll(__rest) - 1;
    }
    template <class _T> __device__ _T shfl(_T __x, unsigned __from) const { return __shfl(__x, __lane_of(__from % size())); }
    template <class _T> __device__ _T shfl_up(_T __x, unsigned __by) const {
        return shfl(__x, thread_rank() - (__by <= thread_rank() ? __by : 0));
    }
    template <class _T> __device__ _T shfl_down(_T __x, unsigned __by) const {
        return shfl(__x, thread_rank() + (__by < size() - thread_rank() ? __by : 0));
    }
    __device__ int any(int __holds) const { return (__ballot(__holds) & __members) != 0; }
    __device__ int all(int __holds) const { return !any(!__holds); }
};

struct grid_group {
    __device__ static void sync() { __ockl_grid_sync(); }
    __device__ static bool is_valid() { return true; }
    __device__ static dim3 group_dim() { return gridDim; }
    __device__ static dim3 dim_blocks() { return gridDim; }
    __device__ static dim3 block_index() { return blockIdx; }
    __device__ static unsigned long long num_blocks() { return 1ull * gridDim.x * gridDim.y * gridDim.z; }
    __device__ static unsigned long long block_rank() { return blockIdx.x + gridDim.x * (blockIdx.y + 1ull * gridDim.y * blockIdx.z); }
    __device__ static unsigned long long size() { return num_blocks() * __threads(); }
    __device__ static unsigned long long num_threads() { return size(); }
    __device__ static unsigned long long thread_rank() { return block_rank() * __threads() + __rank(); }
};

__device__ thread_block this_thread_block() { return thread_block{}; }
__device__ coalesced_group coalesced_threads() { return coalesced_group{__ballot(1)}; }
__device__ grid_group this_grid() { return grid_group{}; }
__device__ thread_group tiled_partition(const thread_group &__parent, unsigned __size) { return thread_group{__size}; }
template <unsigned _N, class _Parent> __device__ thread_block_tile<_N, _Parent> tiled_partition(const _Parent &__parent) {
    return thread_block_tile<_N, _Parent>(__parent.size());
}
template <class _Group> __device__ void sync(const _Group &__group) { __group.sync(); }

template <class _T> struct plus { __device__ _T operator()(_T __a, _T __b) const { return __a + __b; } };
template <class _T> struct less { __device__ _T operator()(_T __a, _T __b) const { return __b < __a ? __b : __a; } };
template <class _T> struct greater { __device__ _T operator()(_T __a, _T __b) const { return __a < __b ? __b : __a; } };

template <unsigned _N, class _Parent, class _T, class _Op>
__device__ _T reduce(const thread_block_tile<_N, _Parent> &__tile, _T __x, _Op __op) {
    for (int __bit = _N / 2; __bit > 0; __bit /= 2) __x = __op(__x, __tile.shfl_xor(__x, __bit));
    return __x;
}

}

#endif
