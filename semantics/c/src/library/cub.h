// Reductions and scans over a block, by hipCUB's and CUB's interfaces. They combine in the threads' order.
#ifndef __CUF_CUB_H
#define __CUF_CUB_H
#include <type_traits>
#include <cuda_fp16.h>

#ifdef __HIPCC__
namespace hipcub {
#else
namespace cub {
#endif

enum BlockReduceAlgorithm { BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY, BLOCK_REDUCE_RAKING, BLOCK_REDUCE_WARP_REDUCTIONS };
enum BlockScanAlgorithm { BLOCK_SCAN_RAKING, BLOCK_SCAN_RAKING_MEMOIZE, BLOCK_SCAN_WARP_SCANS };

template <class _K, class _V> struct KeyValuePair {
    _K key;
    _V value;
    KeyValuePair() = default;
    constexpr KeyValuePair(const _K &__key, const _V &__value) : key(__key), value(__value) {}
};

struct Sum { template <class _T> constexpr _T operator()(const _T &__a, const _T &__b) const { return __a + __b; } };
typedef Sum _Add;
struct Max { template <class _T> constexpr _T operator()(const _T &__a, const _T &__b) const { return __a < __b ? __b : __a; } };
struct Min { template <class _T> constexpr _T operator()(const _T &__a, const _T &__b) const { return __b < __a ? __b : __a; } };
struct ArgMax {
    template <class _T> constexpr _T operator()(const _T &__a, const _T &__b) const {
        return __a.value < __b.value || (__a.value == __b.value && __b.key < __a.key) ? __b : __a;
    }
};
struct ArgMin {
    template <class _T> constexpr _T operator()(const _T &__a, const _T &__b) const {
        return __b.value < __a.value || (__a.value == __b.value && __b.key < __a.key) ? __b : __a;
    }
};

// Runs of neighbouring threads take turns at one slot each.
template <class _T, int _Threads> struct __runs {
    static constexpr int __length = (_Threads + 31) / 32;
    struct TempStorage { _T __slots[(_Threads + __length - 1) / __length]; };
    TempStorage &__storage;

    __device__ static int __rank() { return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z); }

    // Gives what this thread's run holds up to and with it.
    template <class _Op> __device__ _T __gather(_T __x, _Op __op, int __count) {
        for (int __turn = 0; __turn < __length; ++__turn) {
            if (__rank() % __length == __turn && __rank() < __count) {
                if (__turn > 0) __x = __op(__storage.__slots[__rank() / __length], __x);
                __storage.__slots[__rank() / __length] = __x;
            }
            __syncthreads();
        }
        return __x;
    }

    // Of the first runs, at least one.
    template <class _Op> __device__ _T __total(_Op __op, int __count) {
        _T __all = __storage.__slots[0];
        for (int __run = 1; __run < __count; ++__run) __all = __op(__all, __storage.__slots[__run]);
        return __all;
    }
};

template <class _T, int _X, BlockReduceAlgorithm _How = BLOCK_REDUCE_WARP_REDUCTIONS, int _Y = 1, int _Z = 1>
struct BlockReduce {
    static constexpr int __threads = _X * _Y * _Z;
    typedef __runs<_T, __threads> _Runs;
    typedef typename _Runs::TempStorage TempStorage;
    _Runs __all;

    __device__ BlockReduce(TempStorage &__storage) : __all{__storage} {}
    template <class _Op> __device__ _T Reduce(_T __x, _Op __op, int __count = __threads) {
        if (__count > __threads) __count = __threads;
        __all.__gather(__x, __op, __count);
        __x = __all.__total(__op, (__count + _Runs::__length - 1) / _Runs::__length);
        __syncthreads();
        return __x;
    }
    template <int _N, class _Op> __device__ _T Reduce(_T (&__items)[_N], _Op __op) {
        _T __x = __items[0];
        for (int __i = 1; __i < _N; ++__i) __x = __op(__x, __items[__i]);
        return Reduce(__x, __op);
    }
    __device__ _T Sum(_T __x, int __count = __threads) { return Reduce(__x, _Add(), __count); }
    template <int _N> __device__ _T Sum(_T (&__items)[_N]) { return Reduce(__items, _Add()); }
};

template <class _T, int _X, BlockScanAlgorithm _How = BLOCK_SCAN_RAKING, int _Y = 1, int _Z = 1>
struct BlockScan {
    typedef __runs<_T, _X * _Y * _Z> _Runs;
    typedef typename _Runs::TempStorage TempStorage;
    _Runs __all;

    __device__ BlockScan(TempStorage &__storage) : __all{__storage} {}
    template <class _Op> __device__ void InclusiveScan(_T __x, _T &__out, _Op __op) {
        __x = __all.__gather(__x, __op, _X * _Y * _Z);
        int __run = _Runs::__rank() / _Runs::__length;
        __out = __run > 0 ? (_T)__op(__all.__total(__op, __run), __x) : __x;
        __syncthreads();
    }
    __device__ void InclusiveSum(_T __x, _T &__out) { InclusiveScan(__x, __out, _Add()); }
};

}

#endif
