//! What a unit of the C family need not parse, type or lower.

use cuf_base::fixture::Fixture;
use cuf_base::workspace::{source, text};

use crate::check::check_file;

fn findings(fixture: &Fixture, index: usize) -> Vec<String> {
    let found = check_file(&fixture.db, fixture.files[index]).into_iter();
    found.map(|it| format!("{} {}", it.rule.code, source(&fixture.db, it.span))).collect()
}

fn edit(fixture: &mut Fixture, old: &str, new: &str) {
    let file = fixture.files[0];
    let edited = text(&fixture.db, file).replacen(old, new, 1);
    let path = file.path(&fixture.db).to_owned();
    fixture.db.set_overlay(&path, Some(edited.into()));
}

fn long_opencl(last: &str) -> Fixture {
    let body = "  a[get_global_id(0)] += 1.0f;\n".repeat(12);
    let kernels: String =
        (0..100).map(|n| format!("kernel void k{n}(global float *a) {{\n{body}}}\n")).collect();
    Fixture::new(&format!("//- /k.cl\n{kernels}{last}"))
}

#[test]
fn a_keystroke_in_long_opencl_parses_one_piece() {
    let mut fixture = long_opencl("kernel void last(global float *a) { *a = nosuch; }\n");
    let trees = |fixture: &Fixture| {
        let tokens = cuf_c::tokens(&fixture.db, fixture.files[0]);
        let mut trees: Vec<_> = tokens.map(|it| std::ptr::from_ref(it.tree()).addr()).collect();
        trees.dedup();
        trees
    };
    let before = trees(&fixture);
    assert!(before.len() > 10);
    edit(&mut fixture, "1.0f", "1.0f +\n 2.0f");
    assert_eq!(trees(&fixture).iter().filter(|it| !before.contains(it)).count(), 1);
    assert_eq!(findings(&fixture, 0), ["undeclared-name nosuch"]);
}

#[test]
fn a_syntax_error_moves_with_its_piece() {
    let mut fixture = long_opencl("kernel void last(global float *a) { *a = ]; }\n");
    assert_eq!(findings(&fixture, 0), ["syntax-error ]"]);
    edit(&mut fixture, "1.0f", "1.0f +\n 2.0f");
    assert_eq!(findings(&fixture, 0), ["syntax-error ]"]);
}

#[test]
fn an_extern_instance_is_made_only_where_it_is_defined() {
    let fixture = Fixture::new(
        "//- /user.cu
#include \"k.cuh\"
void user(float *a) { run<float>(a); }
//- /maker.cu
#include \"k.cuh\"
template void run<float>(float *);
//- /k.cuh
template <typename T> __global__ void k(T *a) { a[threadIdx.x] = 1; }
template <typename T> void run(T *a) { k<<<1, 64>>>(a); }
extern template void run<float>(float *);
",
    );
    let kernels = |index: usize| crate::kernels::in_file(&fixture.db, fixture.files[index]).len();
    assert_eq!([kernels(0), kernels(1)], [0, 1]);
    assert!(findings(&fixture, 0).is_empty());
}

#[test]
fn a_kernel_on_images_is_lowered_only_if_a_rule_could_fault_it() {
    let check = |helper: &str| {
        let fixture = Fixture::new(&format!(
            "//- /k.cl
void helper(int x) {{
  {helper}
}}
kernel void k(write_only image2d_t out) {{
  int x = get_global_id(0);
  helper(x);
  write_imagef(out, (int2)(x, 0), (float4)(sqrt((float)x)));
}}
"
        ));
        let found = findings(&fixture, 0).len();
        (found, fixture.take_executed().iter().any(|it| it.0 == "kernel_code"))
    };
    assert_eq!(check(""), (0, false));
    assert_eq!(check("if (x < 3) barrier(CLK_LOCAL_MEM_FENCE);"), (1, true));
}
