// A host includes this file as a C++ string.
R"(
#define WIDTH 4
kernel void clear(global float *x)
{
    x[get_global_id(0) * WIDTH] = 0.0f;
    barrier(CLK_LOCAL_MEM_FENCE);
    y[0] = 1.0f;  // expect: undeclared-name
}
)"
