// Logarithms as pairs, from log(x) = n log(2) + 2 atanh(s).

// Gives s, for a positive, finite x.
static pair log_reduced(real x, real *n) {
    int exponent;
    real f = split(x, 0x1.6a09e6p-1f, &exponent) - 1;
    real inverse = 1 / (2 + f), s = f * inverse;
    *n = exponent;
    return pair_of(s, fma(-s, f, f - 2 * s) * inverse);
}

// A few bits better than one number. The low part may be far from negligible.
static pair log_quick(real x) {
    real n;
    pair s = log_reduced(x, &n);
    real z = s.high * s.high, rest = fma(s.high * z, fma(LOG_TAIL(z), z, THIRD), s.low);
    real high = fma(n, LN2, 2 * s.high), lost = 2 * s.high - fma(-n, LN2, high);
    return pair_of(high, fma(n, LN2_LOW, fma(rest, (real)2, lost)));
}

// Good enough to be multiplied by EXP_LIMIT.
static pair log_precise(real x) {
    real n;
    pair s = log_reduced(x, &n), z = multiply(s, s);
    pair factor = ordered_sum(THIRD, fma(LOG_TAIL(z.high), rounded(z), THIRD_LOW));
    pair series = add(s, multiply(multiply(z, s), factor));
    return add(multiply(pair_of(n, 0), pair_of(LN2, LN2_LOW)), times(series, 2));
}
