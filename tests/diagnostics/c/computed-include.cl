#include STRINGIFY(FOLDER/types.h)

kernel void clear(global word *out) { out[get_global_id(0)] = 0; }
