// Powers and roots.

// a^y, for a >= 0 or NaN.
static real power(real a, pair y) {
    if (a == 1 || y.high == 0) return 1;
    if (isnan(a) || isnan(y.high)) return NAN;
    if (a == 0 || isinf(a) || isinf(y.high)) return (a > 1) == (y.high > 0) ? INFINITY : 0;
    return exp_of_pair(multiply(log_precise(a), y));
}

static pair pair_of_integer(int n) { return sum(n & ~0xff, n & 0xff); }

real NAME(pow)(real x, real y) {
    real size = power(fabs(x), pair_of(y, 0));
    if (y != rint(y)) return x < 0 && !isinf(x) ? NAN : size;
    return 0.5f * y == rint(0.5f * y) ? size : copysign(size, x);
}

real NAME(powr)(real x, real y) {
    bool is_undefined = y == 0 ? x == 0 || isinf(x) : x == 1 && isinf(y);
    return x >= 0 && !isnan(y) && !is_undefined ? power(fabs(x), pair_of(y, 0)) : NAN;
}

real NAME(pown)(real x, int n) {
    real size = power(fabs(x), pair_of_integer(n));
    return n & 1 ? copysign(size, x) : size;
}

real NAME(rootn)(real x, int n) {
    if (n == 0 || (x < 0 && !(n & 1))) return NAN;
    real size = power(fabs(x), divide(pair_of(1, 0), pair_of_integer(n)));
    return n & 1 ? copysign(size, x) : size;
}

real NAME(cbrt)(real x) { return copysign(power(fabs(x), pair_of(THIRD, THIRD_LOW)), x); }

real NAME(rcbrt)(real x) { return copysign(power(fabs(x), pair_of(-THIRD, -THIRD_LOW)), x); }
