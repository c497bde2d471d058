// The exponential of a pair.

// exp(x) = 2^n (1 + result), for |x| <= EXP_LIMIT.
static pair exp_reduced(pair x, int *n) {
    real whole = rint(x.high * LOG2E);
    pair r = sum(fma(whole, -LN2, x.high), fma(whole, -LN2_LOW, x.low));
    pair square = product(r.high, r.high);
    pair top = ordered_sum(r.high, 0.5f * square.high);
    real rest = fma(r.low, top.high, fma(square.low, (real)0.5f, r.low));
    *n = (int)whole;
    return ordered_sum(top.high, top.low + fma(square.high * r.high, EXP_TAIL(r.high), rest));
}

// exp(x) = 2^n result.
static pair exp_scaled(pair x, int *n) {
    pair bounded = pair_of(limit(x.high, EXP_LIMIT), fabs(x.high) > EXP_LIMIT ? 0 : x.low);
    pair m = exp_reduced(bounded, n);
    pair top = ordered_sum(1, m.high);
    return pair_of(top.high, top.low + m.low);
}

static real exp_of_pair(pair x) {
    int n;
    real near_one = rounded(exp_scaled(x, &n));
    return scale(near_one, n);
}
