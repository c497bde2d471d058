// The common exponentials, which need no pairs.

static real exp_near_zero(real r) {
    real one = 1;
    return fma(fma(fma(EXP_TAIL(r), r, one / 2), r, one), r, one);
}

real NAME(exp)(real x) {
    x = limit(x, EXP_LIMIT);
    real n = rint(x * LOG2E);
    return scale(exp_near_zero(fma(n, -LN2_LOW, fma(n, -LN2, x))), (int)n);
}

real NAME(exp2)(real x) {
    x = limit(x, 1.5f * EXP_LIMIT);
    real n = rint(x), rest = x - n;
    return scale(exp_near_zero(fma(rest, LN2, rest * LN2_LOW)), (int)n);
}
