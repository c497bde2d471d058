// Type traits, limits and pairs.
#ifndef __CUF_STD_H
#define __CUF_STD_H

namespace std {

template <class _T, _T _V> struct integral_constant {
    static constexpr _T value = _V;
    typedef _T value_type;
    typedef integral_constant type;
    constexpr operator _T() const { return _V; }
    constexpr _T operator()() const { return _V; }
};
template <bool _V> using bool_constant = integral_constant<bool, _V>;
typedef integral_constant<bool, true> true_type;
typedef integral_constant<bool, false> false_type;

template <bool _If, class _T = void> struct enable_if {};
template <class _T> struct enable_if<true, _T> { typedef _T type; };
template <bool _If, class _T = void> using enable_if_t = typename enable_if<_If, _T>::type;
template <bool _If, class _T, class _U> struct conditional { typedef _U type; };
template <class _T, class _U> struct conditional<true, _T, _U> { typedef _T type; };
template <bool _If, class _T, class _U> using conditional_t = typename conditional<_If, _T, _U>::type;

#define _CHANGE(name, result)                                   \
    template <class _T> struct name { typedef result type; };    \
    template <class _T> using name##_t = typename name<_T>::type;
#define _STRIP(name, pattern) template <class _T> struct name<pattern> { typedef _T type; };
_CHANGE(remove_const, _T) _STRIP(remove_const, const _T)
_CHANGE(remove_volatile, _T) _STRIP(remove_volatile, volatile _T)
_CHANGE(remove_reference, _T) _STRIP(remove_reference, _T &)
_CHANGE(remove_pointer, _T) _STRIP(remove_pointer, _T *) _STRIP(remove_pointer, _T *const)
_CHANGE(remove_cv, remove_const_t<remove_volatile_t<_T>>)
_CHANGE(decay, remove_cv_t<remove_reference_t<_T>>)
template <class _T, size_t _N> struct decay<_T[_N]> { typedef _T *type; };
template <class _T, size_t _N> struct decay<_T (&)[_N]> { typedef _T *type; };

template <class _T, class _U> struct is_same : false_type {};
template <class _T> struct is_same<_T, _T> : true_type {};
template <class _T, class _U> constexpr bool is_same_v = is_same<_T, _U>::value;
template <class _T, class _U> struct is_base_of : bool_constant<__is_base_of(_T, _U)> {};
template <class _T, class _U> constexpr bool is_base_of_v = __is_base_of(_T, _U);

template <class _T> struct numeric_limits;
template <class _T> struct numeric_limits<const _T> : numeric_limits<_T> {};
template <class _T> struct make_signed;
template <class _T> struct make_unsigned;
template <class _T> using make_signed_t = typename make_signed<_T>::type;
template <class _T> using make_unsigned_t = typename make_unsigned<_T>::type;

// 1 for an unsigned integer, 2 for a signed one, and 3 for a real number.
template <class _T> struct __number { static constexpr int __kind = 0; };

#define _INTEGER(self, sign, with_sign, without)                                        \
    template <> struct __number<self> { static constexpr int __kind = 1 + sign; };       \
    template <> struct make_signed<self> { typedef with_sign type; };                    \
    template <> struct make_unsigned<self> { typedef without type; };                    \
    template <> struct numeric_limits<self> {                                            \
        static constexpr bool is_specialized = true, is_integer = true, is_exact = true; \
        static constexpr bool is_signed = sign, has_infinity = false;                    \
        static constexpr int digits = 8 * sizeof(self) - sign, radix = 2;                \
        static constexpr self max() { return (self)((without)-1 >> sign); }              \
        static constexpr self min() { return sign ? -max() - 1 : 0; }                    \
        static constexpr self lowest() { return min(); }                                 \
        static constexpr self epsilon() { return 0; }                                    \
        static constexpr self infinity() { return 0; }                                   \
    };
#define _INTEGERS(word)                                  \
    _INTEGER(signed word, 1, signed word, unsigned word) \
    _INTEGER(unsigned word, 0, signed word, unsigned word)
_INTEGER(char, 1, signed char, unsigned char)
_INTEGERS(char) _INTEGERS(short) _INTEGERS(int) _INTEGERS(long) _INTEGERS(long long)
template <> struct __number<bool> { static constexpr int __kind = 1; };

#define _REAL(self, bits, least, greatest, step, tiny)                                     \
    template <> struct __number<self> { static constexpr int __kind = 3; };                 \
    template <> struct numeric_limits<self> {                                               \
        static constexpr bool is_specialized = true, is_integer = false, is_exact = false;  \
        static constexpr bool is_signed = true, has_infinity = true, has_quiet_NaN = true;  \
        static constexpr int digits = bits, radix = 2;                                      \
        static constexpr self max() { return greatest; }                                    \
        static constexpr self min() { return least; }                                       \
        static constexpr self lowest() { return -greatest; }                                \
        static constexpr self epsilon() { return step; }                                    \
        static constexpr self denorm_min() { return tiny; }                                 \
        static constexpr self infinity() { return __builtin_inf(); }                        \
        static constexpr self quiet_NaN() { return __builtin_nan(""); }                     \
    };
_REAL(float, 24, 0x1p-126f, 0x1.fffffep127f, 0x1p-23f, 0x1p-149f)
_REAL(double, 53, 0x1p-1022, 0x1.fffffffffffffp1023, 0x1p-52, 0x1p-1074)

template <class _T> constexpr int __kind_of = __number<remove_cv_t<_T>>::__kind;
#define _TEST(name, holds)                                       \
    template <class _T> struct name : bool_constant<(holds)> {}; \
    template <class _T> constexpr bool name##_v = (holds);
_TEST(is_integral, __kind_of<_T> == 1 || __kind_of<_T> == 2)
_TEST(is_floating_point, __kind_of<_T> == 3)
_TEST(is_arithmetic, __kind_of<_T> != 0)
_TEST(is_unsigned, __kind_of<_T> == 1)
_TEST(is_signed, __kind_of<_T> >= 2)
_TEST(is_void, (is_same_v<remove_cv_t<_T>, void>))
_TEST(is_const, (!is_same_v<remove_const_t<_T>, _T>))
_TEST(is_reference, (!is_same_v<remove_reference_t<_T>, _T>))
_TEST(is_pointer, (!is_same_v<remove_pointer_t<_T>, _T>))
_TEST(is_class, __is_class(_T))
_TEST(is_enum, __is_enum(_T))
_TEST(is_trivially_copyable, __is_trivially_copyable(_T))

// Only where to move is to copy.
template <class _T, class = enable_if_t<__is_trivially_copyable(_T)>>
constexpr _T &move(_T &__x) { return __x; }
template <class _T, class = enable_if_t<__is_trivially_copyable(_T)>>
constexpr remove_reference_t<_T> &forward(remove_reference_t<_T> &__x) { return __x; }
template <class _T, class = enable_if_t<__is_trivially_copyable(_T)>>
constexpr void swap(_T &__a, _T &__b) {
    _T __kept = __a;
    __a = __b;
    __b = __kept;
}

template <class _T, _T... _I> struct integer_sequence { static constexpr size_t size() { return sizeof...(_I); } };
// A class and no alias, since a pack is deduced only through a class.
template <size_t... _I> struct index_sequence : integer_sequence<size_t, _I...> {};
template <class _T, size_t _N, _T... _I> struct __counted : __counted<_T, _N - 1, _N - 1, _I...> {};
template <class _T, _T... _I> struct __counted<_T, 0, _I...> {
    typedef integer_sequence<_T, _I...> __integers;
    typedef index_sequence<_I...> __indices;
};
template <class _T, _T _N> using make_integer_sequence = typename __counted<_T, _N>::__integers;
template <size_t _N> using make_index_sequence = typename __counted<size_t, _N>::__indices;

template <class _T, class _U> struct pair {
    typedef _T first_type;
    typedef _U second_type;
    _T first;
    _U second;
    constexpr pair() : first(), second() {}
    constexpr pair(const _T &__a, const _U &__b) : first(__a), second(__b) {}
    template <class _V, class _W> constexpr pair(const pair<_V, _W> &__p) : first(__p.first), second(__p.second) {}
};
template <class _T, class _U> constexpr pair<_T, _U> make_pair(_T __a, _U __b) { return pair<_T, _U>(__a, __b); }

}

#undef _CHANGE
#undef _STRIP
#undef _INTEGER
#undef _INTEGERS
#undef _REAL
#undef _TEST

#endif
