// Logarithms.

// `result`, unless x is outside the positive, finite numbers.
static real with_edges(real x, real result) {
    real edge = x == 0 ? -INFINITY : x > 0 ? INFINITY : NAN;
    return x > 0 && x < INFINITY ? result : edge;
}

static real log_in_base(real x, real factor, real factor_low) {
    return with_edges(x, rounded(multiply(log_quick(x), pair_of(factor, factor_low))));
}

static pair log_of_pair(pair x) {
    pair result = log_quick(x.high);
    return pair_of(result.high, result.low + x.low / x.high);
}

real NAME(log)(real x) { return with_edges(x, rounded(log_quick(x))); }

real NAME(log2)(real x) { return log_in_base(x, LOG2E, LOG2E_LOW); }

real NAME(log10)(real x) { return log_in_base(x, LOG10E, LOG10E_LOW); }

real NAME(log1p)(real x) {
    pair u = sum(1, x);
    return fabs(x) < EPSILON / 2 ? x : with_edges(u.high, rounded(log_of_pair(u)));
}

// log(a + sqrt(a^2 + offset))
static real log_of_root(real a, real offset) {
    if (a > 1 / ROOT_EPSILON) {
        return with_edges(a, rounded(add(log_quick(a), pair_of(LN2, LN2_LOW))));
    }
    pair square = add(product(a, a), pair_of(offset, 0));
    real root = sqrt(square.high);
    real low = (fma(-root, root, square.high) + square.low) / (2 * root);
    return rounded(log_of_pair(add(pair_of(a, 0), pair_of(root, low))));
}

real NAME(asinh)(real x) {
    return fabs(x) >= ROOT_EPSILON ? copysign(log_of_root(fabs(x), 1), x) : x;
}

real NAME(acosh)(real x) { return x > 1 ? log_of_root(x, -1) : x == 1 ? 0 : NAN; }

real NAME(atanh)(real x) {
    real a = fabs(x);
    real result = 0.5f * rounded(log_of_pair(divide(ordered_sum(1, a), ordered_sum(1, -a))));
    return a < ROOT_EPSILON ? x : copysign(a < 1 ? result : a == 1 ? INFINITY : NAN, x);
}
