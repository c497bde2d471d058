use super::check_places;
use crate::ide::navigation::definition;

const KERNELS: &str = "
//- /kernels.cl
kernel void other(global float *a) {}
kernel void scale(global float *a) {}
//          ^^^^^
//- /far/kernels.cl
kernel void scale(global int *a) {}
";

#[test]
fn a_kernels_name_in_a_host_leads_to_the_kernel() {
    let hosts = [
        "//- /host.c\nvoid f(cl_program p) { clCreateKernel(p, \"sca$0le\", 0); open(\"kernels.cl\"); }",
        "//- /host.cpp\nconst char *name = \"sca$0le\", *path = \"kernels.cl\";\nvoid f(cl::Program p) { cl::Kernel k(p, name); }",
        "//- /host.py\nimport pyopencl as cl\ncl.Program(c, open('kernels.cl').read()).build().sca$0le(q, (1,), None, a)",
    ];
    for host in hosts {
        check_places(&format!("{KERNELS}{host}\n"), definition);
    }
}
