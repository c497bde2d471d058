#define SAMPLER(name, flags) constant sampler_t name = flags
SAMPLER(edge, CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST);
SAMPLER(border, CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST);
SAMPLER(smooth_edge, CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR);
SAMPLER(smooth_border, CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR);
SAMPLER(tiled, CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_NEAREST);
SAMPLER(smooth_tiled, CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_LINEAR);
SAMPLER(mirrored, CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_MIRRORED_REPEAT | CLK_FILTER_NEAREST);
SAMPLER(smooth_mirrored, CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_MIRRORED_REPEAT | CLK_FILTER_LINEAR);

// cuf: run --grid 1 --block 8,8 --arg in=random:5,7,4 --arg out=zeros:2304 --arg given=normalized,linear
kernel void samplers(read_only image2d_t in, sampler_t given, global float4 *out) {
    int2 whole = (int2)(get_local_id(0), get_local_id(1)) * 2 - 3;
    float2 at = convert_float2(whole) * 0.83f, scaled = at / 4.7f + 0.013f;
    out += 9 * (get_local_id(1) * 8 + get_local_id(0));
    out[0] = read_imagef(in, edge, whole);
    out[1] = read_imagef(in, border, at);
    out[2] = read_imagef(in, smooth_edge, at);
    out[3] = read_imagef(in, smooth_border, at);
    out[4] = read_imagef(in, tiled, scaled);
    out[5] = read_imagef(in, smooth_tiled, scaled);
    out[6] = read_imagef(in, mirrored, scaled);
    out[7] = read_imagef(in, smooth_mirrored, scaled);
    out[8] = read_imagef(in, given, scaled);
}

// cuf: run --grid 1 --block 4,4 --arg line=random:6,4 --arg stack=random:3,4,5,4 --arg volume=random:3,4,5,4 --arg out=zeros:4,4,4
kernel void dimensions(read_only image1d_t line, read_only image2d_array_t stack,
                       read_only image3d_t volume, write_only image2d_t out) {
    int2 at = (int2)(get_local_id(0), get_local_id(1));
    float4 point = (float4)(at.x * 1.3f, at.y * 0.9f, at.x * 0.7f + 0.1f, 0);
    float4 sum = read_imagef(line, smooth_edge, point.x) + read_imagef(stack, smooth_edge, point);
    sum += read_imagef(volume, smooth_edge, point) + convert_float4(get_image_dim(volume));
    write_imagef(out, at, sum * get_image_array_size(stack) + get_image_width(line));
}

// cuf: run --grid 1 --block 4,4 --arg in=random:4,4,4 --arg out=zeros:4,4,4
kernel void integers(read_only image2d_t in, write_only image2d_t out) {
    int2 at = (int2)(get_local_id(0), get_local_id(1));
    int4 colour = convert_int4(read_imageui(in, border, at + 1)) - convert_int4(read_imageui(in, at));
    write_imagei(out, at, colour * (get_image_channel_data_type(in) == CLK_UNSIGNED_INT32));
}
