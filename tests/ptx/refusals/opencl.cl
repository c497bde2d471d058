// What PTX has no form for.
// run: --cl-std CL2.0 --kernel images
// status: 1
// has: the image function `read_imagef` cannot be compiled to PTX --> opencl.cl:20:47
// has: `sample` is called here
// run: --cl-std CL2.0 --kernel pipes
// status: 1
// has: the pipe function `read_pipe`
// run: --cl-std CL2.0 --kernel enqueues
// status: 1
// has: device-side enqueue
// run: --cl-std CL2.0 --kernel faulty
// status: 1
// has: `missing`
// lacks: cannot-compile
// Faults in other kernels do not stop this one.
// run: --cl-std CL2.0 --kernel fine
// has: .entry fine(

float4 sample(image2d_t in, int2 at) { return read_imagef(in, 0, (float2)(at.x), 1.0f); }

kernel void images(image2d_t in, global float4 *out) { *out = sample(in, (int2)(0)); }

kernel void pipes(read_only pipe int in, global int *out) { read_pipe(in, out); }

kernel void enqueues() { enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{}); }

kernel void faulty(global int *out) { *out = missing; }

kernel void fine(global int *out) { *out = 1; }
