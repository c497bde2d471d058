// Twice the precision, as the sum of two numbers. It relies on no product being fused unasked.

typedef struct {
    real high, low;
} pair;

static pair pair_of(real high, real low) {
    pair result = {high, low};
    return result;
}

static real rounded(pair a) { return a.high + a.low; }

// Exact for a power of two.
static pair times(pair a, real factor) { return pair_of(a.high * factor, a.low * factor); }

// Needs |a| >= |b|.
static pair ordered_sum(real a, real b) { return pair_of(a + b, b - ((a + b) - a)); }

static pair sum(real a, real b) {
    real high = a + b, taken = high - a;
    return pair_of(high, (a - (high - taken)) + (b - taken));
}

static pair product(real a, real b) { return pair_of(a * b, fma(a, b, -(a * b))); }

static pair add(pair a, pair b) {
    pair top = sum(a.high, b.high);
    return ordered_sum(top.high, top.low + (a.low + b.low));
}

static pair multiply(pair a, pair b) {
    pair top = product(a.high, b.high);
    return pair_of(top.high, fma(a.high, b.low, fma(a.low, b.high, top.low)));
}

static pair divide(pair a, pair b) {
    real inverse = 1 / b.high, high = a.high * inverse;
    return pair_of(high, fma(-high, b.low, fma(-high, b.high, a.high) + a.low) * inverse);
}
