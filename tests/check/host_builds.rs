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
    project.write("k.cl", &kernel("double a, double b"));
    assert!(project.findings("--select warning").is_empty());
}
