// Images and samplers, as chapter 8 of the OpenCL specification has them.
//
// Everything is inlined. `axes` and `layered` are constants, and so nearly always is the sampler,
// which leaves little of this in a kernel.

typedef struct {
    global uint4 *pixels;
    int width, height, depth, type, order, channels;
} image;

#define ADDRESSING(sampler) ((sampler) & 0xE)

int is_within(const image *it, int x, int y, int z) {
    return (uint)x < (uint)it->width & (uint)y < (uint)it->height & (uint)z < (uint)it->depth;
}

global uint4 *pixel(const image *it, int x, int y, int z) {
    return it->pixels + (((long)z * it->height + y) * it->width + x);
}

uint one(int is_float) { return is_float ? as_uint(1.0f) : 1; }

// Outside the image, the border's colour or else the nearest pixel.
uint4 fetch(const image *it, int axes, uint sampler, int is_float, int x, int y, int z) {
    int near_x = clamp(x, 0, it->width - 1);
    int near_y = axes > 1 ? clamp(y, 0, it->height - 1) : 0;
    int near_z = axes > 2 ? clamp(z, 0, it->depth - 1) : z;
    if (ADDRESSING(sampler) == CLK_ADDRESS_CLAMP && (near_x != x | near_y != y | near_z != z))
        return (uint4)(0, 0, 0, it->channels == 4 ? 0 : one(is_float));
    return *pixel(it, near_x, near_y, near_z);
}

// The next three return whether the access is defined.
int read_at_integers(uint4 *result, const image *it, int axes, int layered, int is_float,
                     uint sampler, int x, int y, int z) {
    if (layered) z = clamp(z, 0, it->depth - 1);
    *result = fetch(it, axes, sampler, is_float, x, y, z);
    return ADDRESSING(sampler) != CLK_ADDRESS_NONE || is_within(it, x, y, z);
}

// A coordinate in pixels.
float unnormalized(uint sampler, float at, int size) {
    if (ADDRESSING(sampler) == CLK_ADDRESS_REPEAT) at -= floor(at);
    if (ADDRESSING(sampler) == CLK_ADDRESS_MIRRORED_REPEAT) at = fabs(at - 2 * rint(0.5f * at));
    return sampler & CLK_NORMALIZED_COORDS_TRUE ? at * size : at;
}

// Of a pixel that is at most one outside.
int wrapped(uint sampler, int index, int size) {
    if (ADDRESSING(sampler) != CLK_ADDRESS_REPEAT) return index;
    return index < 0 ? index + size : index >= size ? index - size : index;
}

// The pixels on either side of a coordinate, and the weight of the second.
typedef struct { int low, high; float weight; } neighbours;

neighbours around(uint sampler, float at, int size) {
    float low = floor(at - 0.5f);
    int index = (int)clamp(low, -2.0f, (float)size);
    return (neighbours){wrapped(sampler, index, size), wrapped(sampler, index + 1, size), at - 0.5f - low};
}

float4 along_x(const image *it, int axes, uint sampler, neighbours x, int y, int z) {
    return (1 - x.weight) * as_float4(fetch(it, axes, sampler, 1, x.low, y, z))
        + x.weight * as_float4(fetch(it, axes, sampler, 1, x.high, y, z));
}

float4 along_y(const image *it, int axes, uint sampler, neighbours x, neighbours y, int z) {
    if (axes == 1) return along_x(it, axes, sampler, x, 0, z);
    return (1 - y.weight) * along_x(it, axes, sampler, x, y.low, z)
        + y.weight * along_x(it, axes, sampler, x, y.high, z);
}

int read_at_floats(uint4 *result, const image *it, int axes, int layered, int is_float,
                   uint sampler, float s, float t, float r) {
    float u = unnormalized(sampler, s, it->width);
    float v = axes > 1 ? unnormalized(sampler, t, it->height) : 0;
    float w = axes > 2 ? unnormalized(sampler, r, it->depth) : 0;
    int layer = layered ? clamp((int)rint(r), 0, it->depth - 1) : 0;
    if (is_float && (sampler & CLK_FILTER_LINEAR)) {
        neighbours x = around(sampler, u, it->width), y = around(sampler, v, it->height);
        neighbours z = around(sampler, w, it->depth);
        *result = as_uint4(axes < 3 ? along_y(it, axes, sampler, x, y, layer)
            : (1 - z.weight) * along_y(it, axes, sampler, x, y, z.low)
                + z.weight * along_y(it, axes, sampler, x, y, z.high));
    } else {
        int x = wrapped(sampler, (int)floor(u), it->width);
        int y = axes > 1 ? wrapped(sampler, (int)floor(v), it->height) : 0;
        int z = axes > 2 ? wrapped(sampler, (int)floor(w), it->depth) : layer;
        *result = fetch(it, axes, sampler, is_float, x, y, z);
    }
    return ADDRESSING(sampler) != CLK_ADDRESS_NONE
        || u >= 0 & u <= it->width & v >= 0 & v <= it->height & w >= 0 & w <= it->depth;
}

uint normalized(uint bits, float least, float steps) {
    return as_uint(rint(clamp(as_float(bits), least, 1.0f) * steps) / steps);
}

// What is read back once a channel has been stored in the image's own format.
uint as_stored(const image *it, int is_float, int channel, uint bits) {
    if (channel >= it->channels) return channel == 3 ? one(is_float) : 0;
    ushort half_bits;
    switch (it->type) {
    case CLK_UNORM_INT8: return normalized(bits, 0, 255);
    case CLK_UNORM_INT16: return normalized(bits, 0, 65535);
    case CLK_SNORM_INT8: return normalized(bits, -1, 127);
    case CLK_SNORM_INT16: return normalized(bits, -1, 32767);
    case CLK_UNSIGNED_INT8: return min(bits, 255u);
    case CLK_UNSIGNED_INT16: return min(bits, 65535u);
    case CLK_SIGNED_INT8: return clamp((int)bits, -128, 127);
    case CLK_SIGNED_INT16: return clamp((int)bits, -32768, 32767);
    case CLK_HALF_FLOAT:
        vstore_half(as_float(bits), 0, (half *)&half_bits);
        return as_uint(vload_half(0, (half *)&half_bits));
    default: return bits;
    }
}

// A GPU drops a write that misses the image.
int write(const image *it, int is_read_again, int is_float, int x, int y, int z,
          uint r, uint g, uint b, uint a) {
    if (!is_within(it, x, y, z)) return 0;
    *pixel(it, x, y, z) = !is_read_again ? (uint4)(r, g, b, a)
        : (uint4)(as_stored(it, is_float, 0, r), as_stored(it, is_float, 1, g),
                  as_stored(it, is_float, 2, b), as_stored(it, is_float, 3, a));
    return 1;
}
