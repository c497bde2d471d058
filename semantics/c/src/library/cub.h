// Reductions, scans and transfers over a block or a warp, by hipCUB's and CUB's interfaces. They combine in the threads' order.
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

#define _WAYS(word) word##_DIRECT, word##_STRIPED, word##_VECTORIZE, word##_TRANSPOSE, word##_WARP_TRANSPOSE, word##_WARP_TRANSPOSE_TIMESLICED
enum BlockLoadAlgorithm { _WAYS(BLOCK_LOAD) };
enum BlockStoreAlgorithm { _WAYS(BLOCK_STORE) };
#undef _WAYS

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

template <class _T, int _N, class _Op> __device__ _T __fold(_T (&__items)[_N], _Op __op) {
    _T __x = __items[0];
    for (int __i = 1; __i < _N; ++__i) __x = __op(__x, __items[__i]);
    return __x;
}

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
    template <int _N, class _Op> __device__ _T Reduce(_T (&__items)[_N], _Op __op) { return Reduce(__fold(__items, __op), __op); }
    __device__ _T Sum(_T __x, int __count = __threads) { return Reduce(__x, _Add(), __count); }
    template <int _N> __device__ _T Sum(_T (&__items)[_N]) { return Reduce(__items, _Add()); }
};

// The scans that give no total, and the sums.
#define _SHORT_SCANS(in, out, shape)                                                                           \
    template <class _Op, shape> __device__ void InclusiveScan(in, out, _Op __op) {                              \
        _T __whole;                                                                                            \
        InclusiveScan(__in, __out, __op, __whole);                                                             \
    }                                                                                                          \
    template <class _Op, shape> __device__ void ExclusiveScan(in, out, _T __first, _Op __op) {                  \
        _T __whole;                                                                                            \
        ExclusiveScan(__in, __out, __first, __op, __whole);                                                    \
    }                                                                                                          \
    template <shape> __device__ void InclusiveSum(in, out) { InclusiveScan(__in, __out, _Add()); }              \
    template <shape> __device__ void ExclusiveSum(in, out) { ExclusiveScan(__in, __out, _T(), _Add()); }        \
    template <shape> __device__ void InclusiveSum(in, out, _T &__whole) { InclusiveScan(__in, __out, _Add(), __whole); } \
    template <shape> __device__ void ExclusiveSum(in, out, _T &__whole) { ExclusiveScan(__in, __out, _T(), _Add(), __whole); }

template <class _T, int _X, BlockScanAlgorithm _How = BLOCK_SCAN_RAKING, int _Y = 1, int _Z = 1>
struct BlockScan {
    typedef __runs<_T, _X * _Y * _Z> _Runs;
    typedef typename _Runs::TempStorage TempStorage;
    _Runs __all;

    __device__ BlockScan(TempStorage &__storage) : __all{__storage} {}

    // Sets what the threads before this one hold, unless it is the first, and what all hold.
    template <class _Op> __device__ bool __scan(_T __x, _Op __op, _T &__before, _T &__whole) {
        int __run = _Runs::__rank() / _Runs::__length, __own = _Runs::__rank() % _Runs::__length;
        for (int __turn = 0; __turn < _Runs::__length; ++__turn) {
            if (__own == __turn) {
                _T &__slot = __all.__storage.__slots[__run];
                if (__turn > 0) __before = __slot;
                __slot = __turn > 0 ? (_T)__op(__before, __x) : __x;
            }
            __syncthreads();
        }
        if (__run > 0) {
            _T __earlier = __all.__total(__op, __run);
            __before = __own > 0 ? (_T)__op(__earlier, __before) : __earlier;
        }
        __whole = __all.__total(__op, (_X * _Y * _Z + _Runs::__length - 1) / _Runs::__length);
        __syncthreads();
        return _Runs::__rank() > 0;
    }

    template <int _N, class _Op> __device__ void InclusiveScan(_T (&__in)[_N], _T (&__out)[_N], _Op __op, _T &__whole) {
        _T __x = __fold(__in, __op);
        bool __follows = __scan(__x, __op, __x, __whole);
        for (int __i = 0; __i < _N; ++__i) __out[__i] = __x = __follows || __i > 0 ? (_T)__op(__x, __in[__i]) : __in[0];
    }
    template <int _N, class _Op> __device__ void ExclusiveScan(_T (&__in)[_N], _T (&__out)[_N], _T __first, _Op __op, _T &__whole) {
        _T __x = __fold(__in, __op);
        if (__scan(__x, __op, __x, __whole)) __first = __op(__first, __x);
        for (int __i = 0; __i < _N; ++__i) {
            __x = __in[__i];
            __out[__i] = __first;
            __first = __op(__first, __x);
        }
    }
    template <class _Op> __device__ void InclusiveScan(_T __x, _T &__out, _Op __op, _T &__whole) {
        _T __before = __x;
        __out = __scan(__x, __op, __before, __whole) ? (_T)__op(__before, __x) : __x;
    }
    template <class _Op> __device__ void ExclusiveScan(_T __x, _T &__out, _T __first, _Op __op, _T &__whole) {
        __out = __scan(__x, __op, __x, __whole) ? (_T)__op(__first, __x) : __first;
    }
    _SHORT_SCANS(_T __in, _T &__out, class = void)
    _SHORT_SCANS(_T (&__in)[_N], _T (&__out)[_N], int _N)
};

// `_Width` is zero for the whole warp.
template <class _T, int _Width> struct __lanes {
    struct TempStorage {};
    __device__ static int __count() { return _Width ? _Width : warpSize; }
    __device__ static int __lane() { return __runs<_T, 1>::__rank() % warpSize % __count(); }
    __device__ static _T __from(_T __x, int __source) {
        __attribute__((aligned(16))) int __words[(sizeof(_T) + 3) / 4] = {};
        *(_T *)__words = __x;
        for (int &__word : __words) __word = __shfl(__word, __runs<_T, 1>::__rank() % warpSize - __lane() + __source);
        return *(_T *)__words;
    }
    template <class _Op> __device__ static _T __inclusive(_T __x, _Op __op) {
        for (int __by = 1; __by < __count(); __by *= 2) {
            _T __other = __from(__x, __lane() >= __by ? __lane() - __by : __lane());
            if (__lane() >= __by) __x = __op(__other, __x);
        }
        return __x;
    }
};

template <class _T, int _Width = 0> struct WarpReduce {
    typedef __lanes<_T, _Width> _Lanes;
    typedef typename _Lanes::TempStorage TempStorage;
    __device__ WarpReduce(TempStorage &) {}
    template <class _Op> __device__ _T Reduce(_T __x, _Op __op, int __count = 64) {
        return _Lanes::__from(_Lanes::__inclusive(__x, __op), min(__count, _Lanes::__count()) - 1);
    }
    __device__ _T Sum(_T __x, int __count = 64) { return Reduce(__x, _Add(), __count); }
};

template <class _T, int _Width = 0> struct WarpScan {
    typedef __lanes<_T, _Width> _Lanes;
    typedef typename _Lanes::TempStorage TempStorage;
    __device__ WarpScan(TempStorage &) {}
    __device__ _T Broadcast(_T __x, unsigned __source) { return _Lanes::__from(__x, __source); }
    template <class _Op> __device__ void InclusiveScan(_T __x, _T &__out, _Op __op, _T &__whole) {
        __out = __x = _Lanes::__inclusive(__x, __op);
        __whole = _Lanes::__from(__x, _Lanes::__count() - 1);
    }
    template <class _Op> __device__ void ExclusiveScan(_T __x, _T &__out, _T __first, _Op __op, _T &__whole) {
        InclusiveScan(__x, __x, __op, __whole);
        __x = _Lanes::__from(__x, max(_Lanes::__lane() - 1, 0));
        __out = _Lanes::__lane() > 0 ? (_T)__op(__first, __x) : __first;
    }
    _SHORT_SCANS(_T __in, _T &__out, class = void)
};

// The algorithms differ only in speed, but for the one that leaves the items striped.
template <int _Threads, int _N, bool _IsStriped> __device__ int __place_of(int __item) {
    int __rank = __runs<int, 1>::__rank();
    return _IsStriped ? __item * _Threads + __rank : __rank * _N + __item;
}

template <class _T, int _X, int _N, BlockLoadAlgorithm _How = BLOCK_LOAD_DIRECT, int _Y = 1, int _Z = 1>
struct BlockLoad {
    struct TempStorage {};
    __device__ BlockLoad() {}
    __device__ BlockLoad(TempStorage &) {}
    template <class _From> __device__ void Load(_From __from, _T (&__items)[_N], int __count = _X * _Y * _Z * _N) {
        for (int __i = 0; __i < _N; ++__i) {
            int __at = __place_of<_X * _Y * _Z, _N, _How == BLOCK_LOAD_STRIPED>(__i);
            if (__at < __count) __items[__i] = __from[__at];
        }
    }
    template <class _From, class _U> __device__ void Load(_From __from, _T (&__items)[_N], int __count, _U __rest) {
        for (_T &__item : __items) __item = __rest;
        Load(__from, __items, __count);
    }
};

template <class _T, int _X, int _N, BlockStoreAlgorithm _How = BLOCK_STORE_DIRECT, int _Y = 1, int _Z = 1>
struct BlockStore {
    struct TempStorage {};
    __device__ BlockStore() {}
    __device__ BlockStore(TempStorage &) {}
    template <class _To> __device__ void Store(_To __to, _T (&__items)[_N], int __count = _X * _Y * _Z * _N) {
        for (int __i = 0; __i < _N; ++__i) {
            int __at = __place_of<_X * _Y * _Z, _N, _How == BLOCK_STORE_STRIPED>(__i);
            if (__at < __count) __to[__at] = __items[__i];
        }
    }
};

// The first or the last item of the tile, which has no neighbour, is copied.
template <class _T, int _X, int _Y = 1, int _Z = 1> struct BlockAdjacentDifference {
    struct TempStorage { _T __edges[_X * _Y * _Z]; };
    TempStorage &__storage;
    __device__ BlockAdjacentDifference(TempStorage &__storage) : __storage(__storage) {}

    template <int _Step, int _N, class _U, class _Op> __device__ void __subtract(_T (&__in)[_N], _U (&__out)[_N], _Op __op) {
        int __rank = __runs<int, 1>::__rank(), __first = _Step < 0 ? _N - 1 : 0, __last = _N - 1 - __first;
        __storage.__edges[__rank] = __in[__first];
        __syncthreads();
        for (int __i = __first; __i != __last; __i += _Step) __out[__i] = __op(__in[__i], __in[__i + _Step]);
        if ((unsigned)(__rank + _Step) < _X * _Y * _Z) __out[__last] = __op(__in[__last], __storage.__edges[__rank + _Step]);
        else __out[__last] = __in[__last];
    }
    template <int _N, class _U, class _Op> __device__ void SubtractLeft(_T (&__in)[_N], _U (&__out)[_N], _Op __op) {
        __subtract<-1>(__in, __out, __op);
    }
    template <int _N, class _U, class _Op> __device__ void SubtractRight(_T (&__in)[_N], _U (&__out)[_N], _Op __op) {
        __subtract<1>(__in, __out, __op);
    }
};

}

#undef _SHORT_SCANS

#endif
