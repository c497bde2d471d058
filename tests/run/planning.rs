//! What is chosen when the options leave it open.

use serde_json::{Value, json};

use crate::SAXPY;
use crate::support::{Folder, items};

/// The grid, the block, and each argument's shape or else its value.
fn launch(folder: &Folder, line: &str) -> Value {
    let report = folder.clean_report(line);
    let describe = |it: &Value| {
        if it["shape"] == json!([]) { it["value"].clone() } else { it["shape"].clone() }
    };
    json!([
        report["grid"],
        report["block"],
        items(&report["arguments"]).iter().map(describe).collect::<Value>()
    ])
}

#[test]
fn sizes_and_grids_follow_from_each_other() {
    let folder = Folder::with("k.cuf", SAXPY);
    let expected = |blocks: u32, threads: u32, n: u32| {
        json!([
            [blocks, 1, 1],
            [threads, 1, 1],
            [n.to_string(), "0.5", [n], [n], "its initial value"]
        ])
    };
    assert_eq!(launch(&folder, "k.cuf --kernel saxpy"), expected(4, 256, 1024));
    assert_eq!(launch(&folder, "k.cuf --kernel saxpy --arg n=600"), expected(3, 256, 600));
    assert_eq!(launch(&folder, "k.cuf --kernel saxpy --arg y=ones:300"), expected(2, 256, 300));
    assert_eq!(launch(&folder, "k.cuf --kernel saxpy --grid 3 --block 10"), expected(3, 10, 30));
    let corner = launch(&folder, "k.cuf --kernel corner --arg m=40 --arg n=3");
    assert_eq!(corner, json!([[3, 1, 1], [16, 16, 1], ["40", "3", [40, 3], [3, 40]]]));
}

#[test]
fn random_inputs_depend_only_on_the_seed() {
    let folder = Folder::with("k.cuf", SAXPY);
    let first = |options| {
        folder.clean_report(&format!("k.cuf --kernel saxpy {options}"))["outputs"][0]["first"]
            .take()
    };
    assert_eq!(first(""), first("--arg n=9"));
    assert_ne!(first(""), first("--seed 1"));
}

#[test]
fn the_command_line_beats_the_comment() {
    let comment = "! cuf: run --grid 2 --block 8\n! cuf: run --arg n=5 --arg x=x.npy\n";
    let folder = Folder::with(
        "src/k.cuf",
        &SAXPY.replacen("  attributes", &format!("{comment}attributes"), 1),
    );
    folder.save("src/x.npy", &[7], [0f32; 7]);
    let launch = launch(&folder, "src/k.cuf --kernel saxpy --block 4 --arg n=6");
    assert_eq!(launch, json!([[2, 1, 1], [4, 1, 1], ["6", "0.5", [7], [6], "its initial value"]]));
}

#[test]
fn a_launch_in_the_workspace_lends_its_shape() {
    let folder = Folder::with("k.cuf", SAXPY);
    let program = |declaration: &str| {
        format!(
            "use kernels\n{declaration}\nreal, device :: x(300), y(300)\ncall saxpy<<<(n + 95) / 96, 96>>>(n, 2.0, x, y)\nend"
        )
    };
    folder.write("main.cuf", program("integer, parameter :: n = 300"));
    let expected = |blocks: u32, n: u32| {
        json!([[blocks, 1, 1], [96, 1, 1], [n.to_string(), "2.0", [n], [n], "its initial value"]])
    };
    assert_eq!(launch(&folder, "k.cuf --kernel saxpy"), expected(4, 300));
    assert_eq!(launch(&folder, "k.cuf --kernel saxpy --arg n=500"), expected(6, 500));
    folder.write("main.cuf", program("integer :: n"));
    assert_eq!(launch(&folder, "k.cuf --kernel saxpy"), expected(11, 1019));
}

#[test]
fn pointers_get_as_much_as_the_kernel_reaches() {
    let source = "__global__ void k(const float *in, float *sums, int n) {
        __shared__ float tile[64];
        extern __shared__ int spare[];
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        tile[threadIdx.x] = i < n ? in[3 * i] : 0;
        spare[2 * threadIdx.x] = 0;
        __syncthreads();
        if (threadIdx.x == 0) sums[blockIdx.x] = tile[63];
    }";
    let folder = Folder::with("k.hip", source);
    assert_eq!(
        launch(&folder, "k.hip --arg n=100"),
        json!([[2, 1, 1], [64, 1, 1], [[298], [2], "100"]])
    );
}

#[test]
fn a_narrow_tile_gives_the_block() {
    let source = "attributes(global) subroutine k(f)
        real :: f(4, 64)
        real, shared :: pencils(4, -3:68)
        pencils(threadIdx%x, threadIdx%y) = f(threadIdx%x, threadIdx%y)
        f(threadIdx%x, threadIdx%y) = 2 * pencils(threadIdx%x, threadIdx%y)
    end";
    assert_eq!(Folder::with("k.cuf", source).clean_report("k.cuf")["block"], json!([4, 64, 1]));
}

#[test]
fn the_written_comment_repeats_the_launch() {
    let folder = Folder::with("k.cuf", SAXPY);
    let fixture = cuf_base::fixture::Fixture::new(&format!("!- /k.cuf\n{SAXPY}"));
    let (at, comment) = cuf_runner::run_comment(&fixture.db, fixture.file("/k.cuf"), 7).unwrap();
    assert_eq!(comment, "  ! cuf: run --grid 4 --block 256 --arg n=1024 --arg a=0.5\n");
    let mut source = SAXPY.to_owned();
    source.insert_str(at.into(), &comment);
    folder.write("with.cuf", source);
    assert_eq!(launch(&folder, "with.cuf --kernel saxpy"), launch(&folder, "k.cuf --kernel saxpy"));
}

#[test]
fn the_only_block_fits_the_declared_arrays() {
    let kernel = "attributes(global) subroutine k(a)\nreal :: a(32)\na(threadIdx%x) = 1\nend";
    let report = Folder::with("k.cuf", kernel).clean_report("k.cuf");
    assert_eq!(report["block"][0], 32);
    assert!(report["notes"].to_string().contains("the block is chosen"));
}

#[test]
fn overloaded_kernels_are_told_apart_by_their_lines() {
    let kernels = "__global__ void k(int *a) {}\n__global__ void k(float *a) {}";
    assert!(Folder::with("k.hip", kernels).refusal("k.hip").contains("k (line 1), k (line 2)"));
}

#[test]
fn a_comment_takes_every_flag_that_the_first_release_documented() {
    let source = "\
module m
  real, device, allocatable :: halo(:)
contains
  ! cuf: run --grid 2 --block 4 --shared 16 --seed 3
  ! cuf: run --arg halo=zeros:8 --lbound halo=0 --stream halo=1 --arg a=random:8
  attributes(global) subroutine k(a)
    real :: a(8)
    real, shared :: tile(*)
    i = (blockIdx%x - 1) * blockDim%x + threadIdx%x
    tile(threadIdx%x) = a(i)
    halo(i - 1) = tile(threadIdx%x)
  end subroutine
end module
";
    let launch = launch(&Folder::with("k.cuf", source), "k.cuf --kernel k");
    assert_eq!(launch, json!([[2, 1, 1], [4, 1, 1], [[8], [8]]]));
}
