use super::check_places;
use crate::ide::navigation::definition;

const KERNELS: &str = "
//- /near/kernels.cl
kernel void other(global float *a) {}
kernel void scale(global float *a) {}
//          ^^^^^
//- /far/kernels.cl
kernel void scale(global int *a) {}
";

#[test]
fn a_kernels_name_in_a_host_leads_to_the_kernel() {
    let hosts = [
        "//- /near/host.c\nvoid f(cl_program p) { clCreateKernel(p, \"sca$0le\", 0); open(\"kernels.cl\"); }",
        "//- /near/host.cpp\nconst char *name = \"sca$0le\", *path = \"kernels.cl\";\nvoid f(cl::Program p) { cl::Kernel k(p, name); }",
        "//- /near/host.py\nimport pyopencl as cl\ncl.Program(c, open('kernels.cl').read()).build().sca$0le(q, (1,), None, a)",
    ];
    for host in hosts {
        check_places(&format!("{KERNELS}{host}\n"), definition);
    }
}
