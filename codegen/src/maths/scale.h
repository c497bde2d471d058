// Powers of two.

static real power_of_two(int n) { return as_real((bits)(n + BIAS) << FRACTION_BITS); }

// For x near 1. Two steps reach the subnormal numbers and infinity with one rounding.
static real scale(real x, int n) { return x * power_of_two(n >> 1) * power_of_two(n - (n >> 1)); }

// Splits a positive, finite x into a power of two and a factor from `least` to twice that.
static real split(real x, real least, int *exponent) {
    int shift = x < SMALLEST_NORMAL ? FRACTION_BITS : 0;
    bits pattern = as_bits(x < SMALLEST_NORMAL ? x * (1 / EPSILON) : x);
    bits above = (pattern - as_bits(least)) >> FRACTION_BITS;
    *exponent = (int)above - shift;
    return as_real(pattern - above * ((bits)1 << FRACTION_BITS));
}

// Unlike `clamp`, it keeps NaN.
static real limit(real x, real bound) { return fabs(x) > bound ? copysign(bound, x) : x; }
