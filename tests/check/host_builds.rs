//! What a project's hosts and Makefiles tell of how its kernels are built.

use super::Project;

#[test]
fn a_makefile_gives_its_folders_and_the_macros_of_every_build() {
    let makefile = "FLAGS = -I../common -DWIDTH=4\nifeq ($(DEBUG),yes)\nFLAGS += -DDEBUG\nendif\n\
        %.o: %.hip\n\thipcc $(FLAGS) -c $<\n";
    let source = "#include <types.h>\n#if WIDTH != 4 || DEBUG\n#error\n#endif\n\
        __global__ void k(Pair *p) { p->third = 1; }\n";
    let project = Project::new(&[
        ("a/Makefile", makefile),
        ("a/k.hip", source),
        ("common/types.h", "struct Pair { int first, second; };\n"),
        ("other/types.h", "struct Pair { int third; };\n"),
    ]);
    assert_eq!(project.findings("--select error"), ["a/k.hip:5:33 unknown-member"]);
    assert_eq!(project.findings("--select error -DWIDTH=5"), ["a/k.hip:3:1 error-directive"]);
}

#[test]
fn what_is_read_only_without_a_hosts_macro_is_no_error() {
    let kernel = "typedef struct { int a; } Salt;\n#ifndef LENGTH\n#define LENGTH salt->length\n#endif\n\
        #ifndef ON_DEVICE\nstatic const char *name;\n#endif\n\
        kernel void k(global Salt *salt, int index) {\nsalt->a = LENGTH + index3;\nsalt->b = index;\n}\n";
    let host = r#"void f() {
        sprintf(options, "-DLENGTH=%d -DON_DEVICE=%d -D index%u=%u", n, n, n, n);
        clBuildProgram(p, 0, 0, options, 0, 0);
    }"#;
    let project = Project::new(&[("k.cl", kernel), ("host.c", host)]);
    assert_eq!(project.findings("--select error"), ["k.cl:10:7 unknown-member"]);
    project.write("host.c", "");
    assert_eq!(project.findings("--select error").len(), 4);
}

#[test]
fn a_text_for_printf_is_no_error() {
    let kernel = |value| format!("kernel void k(global int *a, int s) {{ a[0] = {value}; }}\n");
    let project = Project::new(&[("a.cl", &kernel("%s")), ("b.cl", &kernel("% s"))]);
    assert_eq!(project.findings("--select error"), ["b.cl:1:46 syntax-error"]);
}

#[test]
fn a_version_in_the_code_that_builds_all_kernels_counts() {
    let project = Project::new(&[
        ("lib/kernels/k.cl", "kernel void k(global int *a) { int *p = a; *p = 1; }\n"),
        ("lib/platform.cpp", "auto options = format(\"-cl-std=CL{}\", version);\n"),
    ]);
    assert!(project.findings("--select error").is_empty());
    project.write("lib/platform.cpp", "");
    assert_eq!(project.findings("--select error").len(), 1);
}

#[test]
fn programs_that_share_a_header_are_not_glued() {
    let project = Project::new(&[
        (
            "host.c",
            "void f() { load(\"a.cl\"); load(\"b.cl\"); clBuildProgram(p, 0, 0, 0, 0, 0); }",
        ),
        ("both.h", "int twice(int x) { return 2 * x; }\n"),
        ("a.cl", "#include \"both.h\"\n#define DEPTH 4\nkernel void a() {}\n"),
        ("b.cl", "#include \"both.h\"\nkernel void b(global int *x) { *x = twice(DEPTH); }\n"),
    ]);
    assert!(project.findings("--select error").is_empty());
}

#[test]
fn a_parameter_that_a_build_chooses_still_counts() {
    let kernel = |other| {
        format!(
            "kernel void k(\n#ifdef IMAGE\n{other},\n#else\nglobal int *a,\n#endif\nint n) {{}}\n"
        )
    };
    let host = "#include <CL/cl.h>\nvoid f(cl_program p, cl_mem a, double n) {\n\
        cl_kernel k = clCreateKernel(p, \"k\", 0);\nclSetKernelArg(k, 0, sizeof n, &n);\n\
        clSetKernelArg(k, 1, sizeof n, &n);\n}\n";
    let project = Project::new(&[("k.cl", &kernel("double a")), ("host.c", host)]);
    assert_eq!(project.findings("--select warning"), ["host.c:5:1 kernel-argument"]);
    project.write("k.cl", kernel("double a, double b"));
    assert!(project.findings("--select warning").is_empty());
}

#[test]
fn a_header_that_we_lack_may_prevent_an_error_directive() {
    let source = "#ifndef OPEN_MPI\n#error\n#endif\n";
    let project =
        Project::new(&[("a.cu", &format!("#include <mpi.h>\n{source}")), ("b.cu", source)]);
    assert_eq!(project.findings("--select error"), ["b.cu:2:1 error-directive"]);
}

#[test]
fn a_glued_file_may_use_its_partners_functions_and_macros() {
    let part = "float turn(float a BUFFERS) {\nfloat x;\nPop(x);\n\
        if (Radians(a BUFFERS) > 0) return x;\nelse return Radians(a);\n}\n";
    let project = Project::new(&[
        ("a/part.cl", part),
        ("b/angles.cl", "float Radians(float a) { return a / 57; }\n"),
        (
            "b/cuda.cl",
            "__device__ float f(float a) { return a; }\n__device__ int f(int a) { return f(1.f); }\n",
        ),
    ]);
    assert_eq!(project.findings("--select warning"), [""; 0]);
}

#[test]
fn kernels_in_plain_cpp_are_for_the_gpus_of_their_project() {
    let header = "#ifdef __CUDACC__\n__device__\n#endif\nint one() { return 1; }\n\
        __global__ void k(int *a) { a[threadIdx.x] = one(); }\n";
    let project = Project::new(&[
        ("k.hpp", header),
        ("h.cpp", "__global__ void n();\nvoid f() { cudaFree(0); }"),
    ]);
    assert!(project.findings("--select error").is_empty());
    project.write("h.cpp", "void f() { hipFree(0); }");
    assert_eq!(project.findings("--select error"), ["k.hpp:5:46 execution-space"]);
}

#[test]
fn opencl_has_a_limit_on_constants_only_for_nvidia() {
    let project = Project::new(&[("k.cl", "constant int table[20000] = {1};\n")]);
    assert!(project.findings("--select warning").is_empty());
    assert_eq!(project.findings("--arch sm_80"), ["k.cl:1:14 constant-memory-limit"]);
}

#[test]
fn a_kernel_that_only_reads_buffers_is_still_searched_where_it_could_overrun() {
    let kernel = |read| {
        format!(
            "constant float table[2] = {{1, 2}};\nkernel void k(write_only image2d_t out, global float *a) {{\n\
            float own[2] = {{a[0], a[9]}};\nfor (int i = 0; i < 3; i++) write_imagef(out, (int2)(i), own[1] + {read});\n}}\n"
        )
    };
    let [a, b, c, d] = ["own[i]", "table[i]", "(a[0] = get_global_id(0))", "a[i]"].map(kernel);
    let project = Project::new(&[("a.cl", &a), ("b.cl", &b), ("c.cl", &c), ("d.cl", &d)]);
    let mut files = project.findings("--select warning");
    files.iter_mut().for_each(|it| it.truncate(4));
    files.dedup();
    assert_eq!(files, ["a.cl", "b.cl", "c.cl"]);
}

#[test]
fn what_a_lambda_or_an_array_of_arguments_reaches_may_be_set() {
    let host = "#include <hip/hip_runtime.h>\nvoid f(void *kernel, float *h) {\nsize_t n;\nfloat *d;\n\
        const auto measure = [&] { return query(nullptr, n, 1); };\nmeasure();\nhipMalloc(&d, n);\n\
        void *arguments[1];\narguments[0] = &d;\nhipLaunchCooperativeKernel(kernel, 1, 1, arguments, 0, 0);\n\
        hipMemcpy(h, d, n, hipMemcpyDeviceToHost);\n}\n";
    assert_eq!(Project::new(&[("a.hip", host)]).findings("--select warning"), [""; 0]);
}

#[test]
fn a_file_that_lacks_names_is_compiled_as_its_includer_has_it() {
    let project = Project::new(&[
        ("part.cu", "__global__ void part(real *a) { a[threadIdx.x] = 2; }\n"),
        ("whole.cu", "typedef double real;\n#include \"part.cu\"\n__global__ void whole() {}\n"),
    ]);
    let ptx = project.run_program(env!("CARGO_BIN_EXE_cuf-ptx"), "part.cu", "").stdout;
    assert!(ptx.contains(".entry part(") && !ptx.contains("whole("), "{ptx}");
}

#[test]
fn structs_that_each_hold_two_of_the_one_before_are_checked() {
    let structs: String =
        (1..=40).map(|it| format!("struct t{it} {{ t{} a, b; }};\n", it - 1)).collect();
    let place = format!("v[0]{}.x", ".a".repeat(40));
    let kernel = format!("__global__ void k(t40 *v) {{\n{place} = threadIdx.x;\n}}\n");
    let project =
        Project::new(&[("a.cu", &format!("struct t0 {{ char x; }};\n{structs}{kernel}"))]);
    assert_eq!(project.findings(""), ["a.cu:43:1 data-race"]);
}
