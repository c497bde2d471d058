//! A kernel of the C family is analyzed once for each distinct content, wherever it stands.

use cuf_base::diagnostic::Diagnostic;
use cuf_base::fixture::Fixture;
use cuf_base::workspace::{File, source, text};

use crate::check::{check_file, check_open_file, unchecked_in_open_file};

const OPENCL: &str = "//- /main.cl
#define LAST 63
typedef struct { int at; } Cursor;
constant int STEP = 1;
int mirror(int i) { Cursor c = { LAST - i }; return c.at * STEP; }
kernel void first(global float *a) {
    a[get_global_id(0)] = 1.0f;
}
kernel void second(global float *a) {
    local float s[64];
    int i = get_local_id(0);
    s[i] = a[get_global_id(0)];
    a[get_global_id(0)] = s[mirror(i)];
}
";

const HEADER: &str = "//- /reverse.h
template <int N> __global__ void reverse(float *a) {
    __shared__ float s[N];
    s[threadIdx.x] = a[threadIdx.x];
    WAIT
    a[threadIdx.x] = s[N - 1 - threadIdx.x];
}
";

fn analyses(fixture: &Fixture) -> usize {
    fixture.take_executed().iter().filter(|it| it.0 == "first_report").count()
}

fn has_race(found: &[Diagnostic]) -> bool {
    found.iter().any(|it| it.rule.code == "missing-barrier")
}

fn edit(fixture: &mut Fixture, file: File, old: &str, new: &str) {
    let edited = text(&fixture.db, file).replacen(old, new, 1);
    let path = file.path(&fixture.db).to_owned();
    fixture.db.set_overlay(&path, Some(edited.into()));
    fixture.take_executed();
}

/// How many kernels are lowered after an edit. The findings must be those of a fresh check.
fn analyses_after(old: &str, new: &str) -> usize {
    let mut fixture = Fixture::new(OPENCL);
    let file = fixture.files[0];
    assert!(has_race(&check_file(&fixture.db, file)));
    edit(&mut fixture, file, old, new);
    let found = check_file(&fixture.db, file);
    let fresh = Fixture::new(&OPENCL.replacen(old, new, 1));
    assert_eq!(found, check_file(&fresh.db, fresh.files[0]));
    analyses(&fixture)
}

#[test]
fn an_edit_in_a_c_kernel_reruns_no_other() {
    assert_eq!(analyses_after("= 1.0f;", "=\n 2.0f + a[get_global_id(0)];"), 1);
}

#[test]
fn new_items_above_rerun_no_kernel() {
    let new = "struct S { char *p; };\nfloat half_of(float x) { return x / 2; }\ntypedef";
    assert_eq!(analyses_after("typedef", new), 0);
}

#[test]
fn an_edit_in_what_a_kernel_reaches_reruns_it() {
    let edits = [("63", "2 * i"), ("STEP = 1", "STEP = 2"), ("int at", "char at"), ("- i", "- 0")];
    for (old, new) in edits {
        assert!(analyses_after(old, new) >= 1, "{new}");
    }
}

fn includer(name: &str, wait: &str, size: u32) -> String {
    format!(
        "//- /{name}.cu\n#define WAIT {wait}\n#include \"reverse.h\"\n\
         void {name}(float *a) {{ reverse<{size}><<<1, {size}>>>(a); }}\n"
    )
}

#[test]
fn equal_instances_in_two_includers_are_analyzed_once() {
    let includers = [
        includer("first", "", 64),
        includer("equal", "", 64),
        includer("larger", "", 128),
        includer("waiting", "__syncthreads();", 64),
    ];
    let fixture = Fixture::new(&(includers.concat() + HEADER));
    let check = |path| (has_race(&check_file(&fixture.db, fixture.file(path))), analyses(&fixture));
    assert_eq!(check("/first.cu"), (true, 1));
    assert_eq!(check("/equal.cu"), (true, 0));
    assert_eq!(check("/larger.cu"), (true, 1));
    assert_eq!(check("/waiting.cu"), (false, 1));
}

#[test]
fn a_finding_that_points_at_a_launch_points_at_its_own() {
    let header = "//- /clear.h
__global__ void clear(float *a, int n) { a[blockIdx.x * blockDim.x + threadIdx.x] = 0; }\n";
    let body = "#include \"clear.h\"
void run(float *a, int n) { clear<<<(n + 255) / 256, 256>>>(a, n); }\n";
    let fixture = Fixture::new(&format!("//- /a.cu\n{body}//- /b.cu\n\n{body}{header}"));
    for file in ["/a.cu", "/b.cu"].map(|it| fixture.file(it)) {
        let found = check_file(&fixture.db, file);
        let label = &found.iter().find(|it| it.rule.code == "missing-guard").unwrap().labels[0];
        assert_eq!(label.span.file, file.id(&fixture.db));
        assert_eq!(source(&fixture.db, label.span), "(n + 255) / 256");
    }
}

#[test]
fn checking_one_includer_reads_no_other() {
    let header = format!("{HEADER}inline void run(float *a) {{ reverse<32><<<1, 32>>>(a); }}\n");
    let fixture = Fixture::new(&(includer("one", "", 64) + &includer("two", "", 64) + &header));
    check_file(&fixture.db, fixture.file("/one.cu"));
    assert_eq!(fixture.take_executed().iter().filter(|it| it.0 == "read_unit").count(), 1);
}

#[test]
fn an_open_header_is_checked_in_a_few_large_includers_and_says_so() {
    let includers: String = (0..8).map(|it| includer(&format!("f{it}"), "", 64)).collect();
    let padding = format!("// {}\n", "-".repeat(1000)).repeat(300);
    let fixture = Fixture::new(&(includers + HEADER + &padding));
    let header = fixture.file("/reverse.h");
    assert!(has_race(&check_open_file(&fixture.db, header)));
    let gaps = unchecked_in_open_file(&fixture.db, header).gaps(&fixture.db);
    assert_eq!(gaps.iter().map(|it| (it.kind, it.count)).collect::<Vec<_>>(), [("includers", 4)]);
    assert_eq!(fixture.take_executed().iter().filter(|it| it.0 == "read_unit").count(), 4);
}
