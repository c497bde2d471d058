typedef struct { float x, y; } Point;

kernel void sum(global float *out)
{
    Point unset, set;
    set.x = 1.0f;
    out[get_global_id(0)] = set.x + unset.x;  // expect: unset-value
}
