// The functions whose results are exact.

static bool is_ordinary(real x) { return x != 0 && fabs(x) < INFINITY; }

int NAME(frexp_exponent)(real x) {
    int exponent;
    split(fabs(x), 0.5f, &exponent);
    return is_ordinary(x) ? exponent : 0;
}

real NAME(frexp_fraction)(real x) {
    int exponent;
    return is_ordinary(x) ? copysign(split(fabs(x), 0.5f, &exponent), x) : x;
}

int NAME(ilogb)(real x) {
    return is_ordinary(x) ? NAME(frexp_exponent)(x) - 1 : x == 0 ? -0x7fffffff - 1 : 0x7fffffff;
}

real NAME(logb)(real x) { return is_ordinary(x) ? NAME(ilogb)(x) : x == 0 ? -INFINITY : fabs(x); }

real NAME(ldexp)(real x, int n) {
    int exponent = NAME(frexp_exponent)(x) + min(max(n, -4 * BIAS), 4 * BIAS);
    return scale(NAME(frexp_fraction)(x), min(max(exponent, -BIAS * 3 / 2), BIAS * 3 / 2));
}

// Adding 1/2 itself would round the number just below it up.
real NAME(round)(real x) { return trunc(x + copysign(0.5f - EPSILON / 4, x)); }

real NAME(nextafter)(real x, real y) {
    if (isnan(x) || isnan(y)) return NAN;
    if (x == y) return y;
    if (x == 0) return copysign(as_real((bits)1), y);
    return as_real(as_bits(x) + ((x < y) == (x > 0) ? 1 : -1));
}

// Takes whole multiples of b from a, and gives their number, which must fit the precision.
static real take_multiples(real *a, real b) {
    real count = trunc(*a / b), rest = fma(-count, b, *a);
    *a = rest < 0 ? rest + b : rest;
    return rest < 0 ? count - 1 : count;
}

// Long division, nearly a whole significand at a time.
static real reduce_modulo(real a, real b) {
    while (a >= b) {
        real step = b;
        if (a * (4 * EPSILON) > b) {
            step = NAME(ldexp)(b, max(NAME(ilogb)(a) - NAME(ilogb)(b) - (FRACTION_BITS - 3), 0));
        }
        take_multiples(&a, step);
    }
    return a;
}

static bool has_remainder(real x, real y) { return fabs(x) < INFINITY && fabs(y) > 0; }

real NAME(fmod)(real x, real y) {
    return has_remainder(x, y) ? copysign(reduce_modulo(fabs(x), fabs(y)), x) : NAN;
}

// Also gives the low seven bits of the quotient, with its sign.
static real nearest_remainder(real x, real y, int *quotient) {
    *quotient = 0;
    if (!has_remainder(x, y)) return NAN;
    real b = fabs(y), a = reduce_modulo(fabs(x), 128 * b);
    int count = a < b ? 0 : (int)take_multiples(&a, b);
    if (a > b - a || (a == b - a && (count & 1))) {
        a -= b;
        count++;
    }
    *quotient = (as_bits(x) ^ as_bits(y)) < 0 ? -(count & 127) : count & 127;
    return copysign((real)1, x) * a;
}

real NAME(remainder)(real x, real y) {
    int quotient;
    return nearest_remainder(x, y, &quotient);
}

int NAME(remquo_quotient)(real x, real y) {
    int quotient;
    nearest_remainder(x, y, &quotient);
    return quotient;
}
