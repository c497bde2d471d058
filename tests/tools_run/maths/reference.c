// The maths functions from the C library in long double. It reads lines of a function's name, a
// precision in bits, and two arguments as the bits of doubles. It writes the rounded result's bits.
#define _GNU_SOURCE
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

typedef long double real;

static real sine_of_half_turns(real x, real offset) {
    real r = remainderl(remainderl(x, 2) + offset, 2);
    if (fabsl(r) > 0.5) r = copysignl(1, r) - r;
    return r == 0 ? (offset ? 0 : 0 * x) : sinl(M_PIl * r);
}

static real tangent_of_half_turns(real x) {
    return sine_of_half_turns(x, 0) / sine_of_half_turns(x, 0.5);
}

static real scaled_erfc(real x) {
    real t = 1 / (2 * x * x), square = x * x;
    if (x < -100) return INFINITY;
    if (x < 100) return erfcl(x) * expl(square) * (1 + fmal(x, x, -square));
    return (1 - t * (1 - 3 * t * (1 - 5 * t * (1 - 7 * t)))) / (x * sqrtl(M_PIl));
}

// Bisects by ratio, so that tiny roots come out exact too.
static real solve(real (*f)(real), real y, int is_rising) {
    real low = 0x1p-1100L, high = 30;
    for (int step = 0; step < 76; step++) {
        real middle = sqrtl(low * high);
        if ((f(middle) < y) == is_rising) low = middle; else high = middle;
    }
    return low;
}

static real inverse_erf(real y) {
    real a = fabsl(y);
    if (!(a < 1)) return a == 1 ? y * INFINITY : NAN;
    return copysignl(a < 0.5 ? solve(erfl, a, 1) : solve(erfcl, 1 - a, 0), y);
}

static real inverse_erfc(real y) {
    return y < 0 ? NAN : y > 0 && y < 0.5 ? solve(erfcl, y, 0) : inverse_erf(1 - y);
}

static real root(real x, int n) {
    if (n == 0 || (x < 0 && n % 2 == 0)) return NAN;
    return copysignl(powl(fabsl(x), 1.0L / n), n % 2 ? x : 1);
}

static real positive_power(real x, real y) {
    int is_undefined = y == 0 ? x == 0 || isinf(x) : x == 1 && isinf(y);
    return x >= 0 && !isnan(y) && !is_undefined ? powl(fabsl(x), y) : NAN;
}

static real reference(const char *name, int is_single, real x, real y) {
    int n;
#define IS(function, value) if (!strcmp(name, #function)) return value;
#define LIBRARY(function) IS(function, function##l(x))
    LIBRARY(exp) LIBRARY(exp2) LIBRARY(exp10) LIBRARY(expm1)
    LIBRARY(log) LIBRARY(log2) LIBRARY(log10) LIBRARY(log1p)
    LIBRARY(sin) LIBRARY(cos) LIBRARY(tan) LIBRARY(asin) LIBRARY(acos) LIBRARY(atan)
    LIBRARY(sinh) LIBRARY(cosh) LIBRARY(tanh) LIBRARY(asinh) LIBRARY(acosh) LIBRARY(atanh)
    LIBRARY(erf) LIBRARY(erfc) LIBRARY(tgamma) LIBRARY(lgamma)
    LIBRARY(j0) LIBRARY(j1) LIBRARY(y0) LIBRARY(y1)
    LIBRARY(cbrt) LIBRARY(round) LIBRARY(logb)
    IS(pow, powl(x, y)) IS(powr, positive_power(x, y)) IS(pown, powl(x, y)) IS(rootn, root(x, y))
    IS(rcbrt, 1 / cbrtl(x)) IS(rsqrt, 1 / sqrtl(x)) IS(hypot, hypotl(x, y)) IS(atan2, atan2l(x, y))
    IS(sinpi, sine_of_half_turns(x, 0)) IS(cospi, sine_of_half_turns(x, 0.5))
    IS(tanpi, tangent_of_half_turns(x))
    IS(erfcx, scaled_erfc(x)) IS(erfinv, inverse_erf(x)) IS(erfcinv, inverse_erfc(x))
    IS(jn, jnl(y, x)) IS(yn, ynl(y, x))
    IS(fmod, fmodl(x, y)) IS(remainder, remainderl(x, y)) IS(ldexp, ldexpl(x, y))
    IS(nextafter, is_single ? nextafterf(x, y) : nextafter(x, y))
    IS(ilogb, isnan(x) ? INT_MAX : ilogbl(x))
    IS(frexp_fraction, frexpl(x, &n))
    IS(frexp_exponent, (frexpl(x, &n), isfinite(x) ? n : 0))
    IS(gamma_sign, (lgammal_r(x, &n), n))
    IS(remquo_quotient, isnan(remquol(x, y, &n)) ? 0 : n % 8)
    return NAN;
}

int main(void) {
    char name[32];
    int precision;
    union { unsigned long long bits; double value; } x, y, result;
    while (scanf("%31s %d %llx %llx", name, &precision, &x.bits, &y.bits) == 4) {
        real exact = reference(name, precision == 32, x.value, y.value);
        result.value = precision == 32 ? (float)exact : (double)exact;
        printf("%llx\n", result.bits);
    }
}
