// The other functions that come from the exponential.

real NAME(exp10)(real x) { return exp_of_pair(multiply(pair_of(x, 0), pair_of(LN10, LN10_LOW))); }

// For |x| <= 45.
static pair expm1_pair(real x) {
    int n;
    pair m = exp_reduced(pair_of(x, 0), &n);
    return add(sum(power_of_two(n), -1), times(m, power_of_two(n)));
}

real NAME(expm1)(real x) {
    if (x > 45) return exp(x);
    return fabs(x) < EPSILON / 2 ? x : rounded(expm1_pair(limit(x, 45)));
}

// (exp(a) + sign exp(-a)) / 2, for a >= 0.
static real half_sum(real a, real sign) {
    int n;
    pair rising = exp_scaled(pair_of(a, 0), &n);
    pair falling = divide(pair_of(n < 32 ? sign * power_of_two(-2 * n) : 0, 0), rising);
    return scale(rounded(add(rising, falling)), n - 1);
}

real NAME(sinh)(real x) { return fabs(x) < ROOT_EPSILON ? x : copysign(half_sum(fabs(x), -1), x); }

real NAME(cosh)(real x) { return half_sum(fabs(x), 1); }

real NAME(tanh)(real x) {
    pair m = expm1_pair(limit(2 * fabs(x), 45));
    return fabs(x) < ROOT_EPSILON ? x : copysign(rounded(divide(m, add(m, pair_of(2, 0)))), x);
}
