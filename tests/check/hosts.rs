//! Kernels in C++ and Python files, and what their hosts give to them.

use super::Project;

#[test]
fn a_walk_finds_kernels_wherever_they_are_kept() {
    let project = Project::new(&[
        ("a.cpp", "#include <hip/hip_runtime.h>\n#include \"b.hpp\"\n"),
        ("b.hpp", "__global__ void k(int *a) { a[0] = nosuch; }\n"),
        (
            "c.c",
            "const char *s = \"kernel void k(global int *a) {\\n\"\r\n  \" /* é */ a[0] = nosuch; }\";",
        ),
        ("d.cc", "KERNEL void k(GLOBAL real *data\nMORE) { dtaa[GLOBAL_ID] = 0; }\n"),
        ("e.cl", "QUOTE(\n\\n#define N 1\n\\nkernel void k(global int *a) { a[N] = nosuch; }\n)\n"),
        (
            "f.py",
            "s = \"\"\"\nkernel void k(global %(t)s *data) {\n  %(more)s\n  dtaa[0] = 1; }\"\"\" % d\n",
        ),
        ("plain.cpp", "// __global__ void k() {}\nint main() { return nosuch; }\n"),
        ("plain.py", "print('kernel void')\n"),
        ("Makefile.OpenCL", "all:\n"),
        ("main.cpp.OpenCL", "std::string s;\n"),
    ]);
    let places = ["b.hpp:1:36", "c.c:2:20", "d.cc:2:9", "e.cl:3:41", "f.py:4:3"];
    assert_eq!(project.findings(""), places.map(|it| format!("{it} undeclared-name")));
    assert!(project.run("").stderr.contains("Checked 6 files"));
}

#[test]
fn a_fix_in_a_string_keeps_the_host_whole() {
    let host =
        |name| format!("char *s = \"kernel void k(global int *data) {{\" \"{name}[0] = 1; }}\";\n");
    let project = Project::new(&[("a.c", &host("dtaa"))]);
    project.run("--fix --unsafe-fixes");
    assert_eq!(std::fs::read_to_string(project.path("a.c")).unwrap(), host("data"));
}

#[test]
fn a_host_gives_its_literal_macros_and_glues_its_sources() {
    let host = r#"void f() {
        load("other.cl"); load("types.cl"); load("k.cl");
        clBuildProgram(p, 0, 0, "-D N=4 -DM=%d", 0, 0);
    }"#;
    let kernel = "kernel void k(global pair *p) {\nint a[N];\na[4] = M;\np->third = a[0] = 1;\n}\n";
    let project = Project::new(&[
        ("src/host.c", host),
        ("cl/other.cl", "kernel void k() {}\n"),
        ("cl/types.cl", "typedef struct { int first, second; } pair;\n"),
        ("cl/k.cl", kernel),
    ]);
    assert_eq!(project.findings("--select error"), ["cl/k.cl:4:4 unknown-member"]);
    project.write("cl/k.cl", "#if N != 4\n#error\n#endif\n");
    assert!(project.findings("").is_empty());
    assert_eq!(project.findings("-DN=5"), ["cl/k.cl:2:1 error-directive"]);
}

#[test]
fn a_build_macro_is_named_once_and_a_slip_stays_an_error() {
    let kernel = |name| {
        format!(
            "#ifndef REAL\n#error\n#endif\nkernel void k(global int *a, int idx) {{ a[{name}] = TILE + given; }}\n"
        )
    };
    let project = Project::new(&[
        ("a.cl", &kernel("idx")),
        ("b.cl", &kernel("ix")),
        ("c.cl", &kernel("id")),
        ("host.py", "import pyopencl\nmacros = {'id': 0}\n"),
        ("body.cl", "if (found) { mark(1); }\n"),
    ]);
    assert_eq!(project.findings(""), ["b.cl:4:43 undeclared-name"]);
    assert_eq!(project.run("--output-format json").stdout.matches("`TILE` is not").count(), 1);
    project.run("--init");
    let settings = std::fs::read_to_string(project.path("cuf.toml")).unwrap();
    assert!(settings.contains("# \"TILE=\",  # in 3 files"), "{settings}");
}

#[test]
fn a_compile_command_names_an_amd_target() {
    let commands = r#"[{"directory": ".", "file": "k.cpp", "command": "hipcc --offload-arch=gfx1100,gfx90a:xnack+ -c k.cpp"}]"#;
    let source = "#ifdef __gfx90a__\n#error\n#endif\n";
    let project = Project::new(&[("compile_commands.json", commands), ("k.cpp", source)]);
    assert_eq!(project.findings(""), ["k.cpp:2:1 error-directive"]);
    project.refuses("--arch gfx1", &["gfx900"]);
    project.refuses("--warp-size 16", &["32 or 64"]);
}

#[test]
fn an_overrun_in_wide_waves_alone_is_a_hint_until_the_target_says_so() {
    let source = "__global__ void k(int *a) {
        __shared__ int s[32];
        s[threadIdx.x % warpSize] = 1;
    }
    void start(int *a) { k<<<1, 64>>>(a); }";
    let project = Project::new(&[("k.hip", source)]);
    assert!(project.findings("").is_empty());
    assert!(project.run("--select all").stdout.contains("if a warp has 64 lanes and not 32"));
    assert_eq!(project.findings("--arch gfx90a"), ["k.hip:3:9 out-of-bounds"]);
    assert!(!project.run("--select all --warp-size 32").stdout.contains("out-of-bounds"));
}

#[test]
fn what_a_partner_declares_is_no_error() {
    let lines = r#"const char *helper = "int twice(int n) { return 2 * n; }";
struct { const char *name, *text; } one = {"k", "kernel void k(global int *a) { *a = twice(1); }"};
const char *lines[] = {"kernel void k(global int *a)", "{", "  *a = 1;", "  *a = nosuch;", "}"};"#;
    let project = Project::new(&[
        ("host.c", lines),
        ("cl/library.cl", "int thrice(int n) { return 3 * n; }\n"),
        ("cl/k.cl", "kernel void k(global int *a) { *a = thrice(1); }\n"),
        ("cl/body.cl", "if (check(a)) { mark(1); }\n"),
        ("far/k.cl", "kernel void k(global int *a) { *a = thrice(1); }\n"),
    ]);
    assert_eq!(
        project.findings(""),
        ["far/k.cl:1:37 undeclared-name", "host.c:3:82 undeclared-name"]
    );
}

#[test]
fn what_only_looks_wrong_from_outside_the_build_is_no_error() {
    let project = Project::new(&[
        ("list.c", "char *files[] = {\"body.cl\", \"k.cl\"};\n"),
        ("body.cl", "if (a) { b(); }\n"),
        ("k.cl", "kernel void k(global int *a) { if (*a) *a = 1; }\n"),
        (
            "api.cpp",
            "#include <hip/hip_runtime.h>\ntypedef int status;\ntypedef status (API_CALL *F)(int, void (BACK *)(int));\n",
        ),
        ("t.cu", "__global__ void k(int *a, int B) { a[B] = BB; }\n"),
        ("run.py", "flags = [f'-DBB={size}']\n"),
    ]);
    assert_eq!(project.findings(""), [""; 0]);
}

#[test]
fn a_host_may_replace_marks_and_work_out_names() {
    let marks = "s = 'kernel void k(global int *a) { *a = <<SIZE>>; }'.replace('<<SIZE>>', '1')\n";
    let names = "s = '''kernel void k(global int *a, int x) {\na[x] = nx + nosuch; }'''
build(['-D%s=%s' % it for it in dict(nx=2).items()])";
    let slip = "s = '''kernel void k(global int *a) {\n*a = SCAEL; }'''\nbuild('-DSCALE=2')\n";
    let project = Project::new(&[("a.py", marks), ("b.py", names), ("c.py", slip)]);
    assert_eq!(project.findings(""), ["b.py:2:13 undeclared-name", "c.py:2:6 undeclared-name"]);
}
