// `complex` in the namespace `_SPACE`, without the care for infinities that the standard leaves optional.
#include <type_traits>

namespace _SPACE {

template <class _T> struct complex {
    typedef _T value_type;
    alignas(_PARTS_ALIGNED * sizeof(_T)) _T __re;
    _T __im;
    constexpr complex(_T __x = 0, _T __y = 0) : __re(__x), __im(__y) {}
    template <class _U> constexpr complex(const complex<_U> &__z) : __re(__z.__re), __im(__z.__im) {}
    constexpr _T real() const { return __re; }
    constexpr _T imag() const { return __im; }
    constexpr void real(_T __x) { __re = __x; }
    constexpr void imag(_T __y) { __im = __y; }
    constexpr complex operator-() const { return complex(-__re, -__im); }
    constexpr complex &operator+=(const complex &__z) { __re += __z.__re; __im += __z.__im; return *this; }
    constexpr complex &operator-=(const complex &__z) { __re -= __z.__re; __im -= __z.__im; return *this; }
    constexpr complex &operator*=(const complex &__z) {
        return *this = complex(__re * __z.__re - __im * __z.__im, __re * __z.__im + __im * __z.__re);
    }
    constexpr complex &operator/=(const complex &__z) {
        _T __scale = fmax(fabs(__z.__re), fabs(__z.__im)), __x = __z.__re / __scale, __y = __z.__im / __scale;
        _T __size = __x * __z.__re + __y * __z.__im;
        return *this = complex((__re * __x + __im * __y) / __size, (__im * __x - __re * __y) / __size);
    }
    constexpr complex &operator*=(_T __x) { __re *= __x; __im *= __x; return *this; }
    constexpr complex &operator/=(_T __x) { __re /= __x; __im /= __x; return *this; }
};

#define _OPERATOR(op)                                                                                                \
    template <class _T> constexpr complex<_T> operator op(complex<_T> __a, const complex<_T> &__b) { return __a op##= __b; } \
    template <class _T> constexpr complex<_T> operator op(complex<_T> __a, const _T &__b) { return __a op##= __b; }          \
    template <class _T> constexpr complex<_T> operator op(const _T &__a, const complex<_T> &__b) { return complex<_T>(__a) op __b; }
_OPERATOR(+) _OPERATOR(-) _OPERATOR(*) _OPERATOR(/)
#undef _OPERATOR

template <class _T> constexpr bool operator==(const complex<_T> &__a, const complex<_T> &__b) { return __a.__re == __b.__re && __a.__im == __b.__im; }
template <class _T> constexpr bool operator!=(const complex<_T> &__a, const complex<_T> &__b) { return !(__a == __b); }
template <class _T> constexpr _T real(const complex<_T> &__z) { return __z.__re; }
template <class _T> constexpr _T imag(const complex<_T> &__z) { return __z.__im; }
template <class _T> constexpr _T norm(const complex<_T> &__z) { return __z.__re * __z.__re + __z.__im * __z.__im; }
template <class _T> constexpr _T abs(const complex<_T> &__z) { return hypot(__z.__re, __z.__im); }
template <class _T> constexpr _T arg(const complex<_T> &__z) { return atan2(__z.__im, __z.__re); }
template <class _T> constexpr complex<_T> conj(const complex<_T> &__z) { return complex<_T>(__z.__re, -__z.__im); }
template <class _T> constexpr complex<_T> polar(const _T &__size, const _T &__angle) {
    return complex<_T>(__size * cos(__angle), __size * sin(__angle));
}

}

#undef _SPACE
#undef _PARTS_ALIGNED
