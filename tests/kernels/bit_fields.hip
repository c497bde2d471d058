// Bit-fields: their places, their signs, and what an assignment gives.
#include <hip/hip_runtime.h>

struct Flags { unsigned low : 3, high : 7; int sign : 4; bool is_set : 1; };
struct Mixed { char tag; int wide : 24; unsigned : 0; short first : 9, second : 9; unsigned long long huge : 40; };
struct Padded { char a : 2; int : 5; char b : 3; };
union Word { unsigned whole; Flags flags; };

// cuf: run --grid 1 --block 1 --arg r=zeros:8
__global__ void layouts(int *r) {
    r[0] = sizeof(Flags), r[1] = sizeof(Mixed), r[2] = sizeof(Padded), r[3] = alignof(Padded);
    Word word = {0};
    word.flags.low = 5, word.flags.high = 100, word.flags.sign = -3, word.flags.is_set = true;
    r[4] = word.whole;
    word.whole = 0x12345678;
    r[5] = word.flags.high, r[6] = word.flags.sign, r[7] = word.flags.is_set;
}

// cuf: run --grid 1 --block 1 --arg r=zeros:10
__global__ void arithmetic(int *r) {
    Flags flags;
    r[0] = flags.low = r[0] + 13;
    r[1] = flags.low - 6 < 0;
    flags.sign = 7;
    r[2] = flags.sign++, r[3] = flags.sign, r[4] = --flags.sign;
    flags.high = 120;
    r[5] = flags.high += 10;
    Mixed mixed = {'x', -70000, -200, 200, 1ull << 39}, copy = mixed;
    copy.first = copy.second;
    r[6] = copy.tag + copy.wide, r[7] = mixed.first * 1000 + copy.first, r[8] = copy.huge >> 32;
    const int &bound = mixed.wide;
    mixed.wide = 1;
    r[9] = bound;
}

__device__ const Padded table[2] = {{1, 2}, {-2, -4}};
struct Counter {
    unsigned count : 4, step : 3;
    __device__ Counter(int first) : count(first), step(3) {}
    __device__ void advance() { count += step; }
};

// cuf: run --grid 1 --block 2 --arg r=zeros:4
__global__ void objects(int *r) {
    int i = threadIdx.x;
    Counter counter(12 + i);
    counter.advance();
    r[i] = 10 * table[i].a + table[i].b, r[2 + i] = counter.count;
}
