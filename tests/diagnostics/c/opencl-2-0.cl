// args: --cl-std=CL2.0
int counter = 1;
global atomic_int tickets = ATOMIC_VAR_INIT(0);
local int shared;  // expect: address-space
clk_event_t lasting;  // expect: opaque-type

float first(const float *p) { return p[0]; }  // expect: missing-atomic

kernel void spaces(global float *g, local float *l, constant float *c)
{
    static int calls;
    float *any = g ? l : any;
    g[0] = first(g) + first(l);
    g[0] = first(c);  // expect: address-space
    g = any;  // expect: address-space
    g = (global float *)any;
    g = to_global(any);
    int same = g == any;  // expect: unused-variable
    same = g == l;  // expect: address-space
    tickets = 1;  // expect: opaque-type
}

kernel void spawn(global int *out, read_only pipe int in)
{
    queue_t queue = get_default_queue();
    ndrange_t range = ndrange_1D(4);
    int seen = 0;
    enqueue_kernel(queue, 0, range, ^{ spawn(out, in); });
    enqueue_kernel(queue, 0, range, ^{ seen = 1; });  // expect: not-assignable
    enqueue_kernel(queue, 0, range, ^(local void *a) {}, 16u);
    enqueue_kernel(queue, 0, range, ^(local void *a) {});  // expect: argument-mismatch
    enqueue_kernel(queue, 0, range, ^(local int *a) {}, 16u);  // expect: argument-mismatch
    read_pipe(in, out);
    write_pipe(in, out);  // expect: argument-mismatch
}

int clang_atomics(atomic_int *counter, atomic_float *total)
{
    __opencl_atomic_fetch_or(total, 1, memory_order_relaxed, memory_scope_device);  // expect: argument-mismatch
    __opencl_atomic_load(counter, memory_order_relaxed);  // expect: argument-count
    return __opencl_atomic_fetch_or(counter, 1, memory_order_relaxed, memory_scope_device);
}
