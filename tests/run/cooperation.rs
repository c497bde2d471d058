//! Groups of threads, the libraries that are built on them, and picking a kernel of C++.

use crate::support::Folder;

#[track_caller]
fn results(name: &str, source: &str, options: &str) -> Vec<f64> {
    let folder = Folder::with(name, source);
    folder.clean_report(&format!("{name} {options} --out out"));
    folder.load("out/r.npy").values()
}

fn listed(count: i32, value: impl Fn(i32) -> i32) -> Vec<f64> {
    (0..count).map(|it| value(it).into()).collect()
}

#[test]
fn blocks_wait_for_each_other_in_hip() {
    let source = "#include <hip/hip_cooperative_groups.h>
__global__ void k(int *r) {
    auto grid = cooperative_groups::this_grid();
    int i = grid.thread_rank();
    r[i] = i;
    for (int step = 0; step < 3; ++step) {
        grid.sync();
        int next = r[(i + 70) % grid.size()];
        grid.sync();
        r[i] = next;
    }
}";
    let found = results("k.hip", source, "--grid 5 --block 96 --arg r=zeros:480");
    assert_eq!(found, listed(480, |it| (it + 210) % 480));
}

#[test]
fn blocks_wait_for_each_other_in_fortran() {
    let source = "module m
  use cooperative_groups
contains
  attributes(grid_global) subroutine k(a, r)
    integer :: a(128), r(128)
    type(grid_group) :: grid
    grid = this_grid()
    a(grid%rank) = grid%rank
    call syncthreads(grid)
    r(grid%rank) = a(grid%size + 1 - grid%rank)
  end subroutine
end module";
    assert_eq!(results("k.cuf", source, "--grid 4 --block 32"), listed(128, |it| 128 - it));
}

#[test]
fn active_lanes_make_a_group() {
    let source = "#include <hip/hip_cooperative_groups.h>
__global__ void k(int *r) {
    if (threadIdx.x % 3 != 1) return;
    auto g = cooperative_groups::coalesced_threads();
    r[g.thread_rank()] = g.shfl((int)threadIdx.x, 1) * 100 + g.size();
}";
    assert_eq!(results("k.hip", source, "--grid 1 --block 12 --arg r=zeros:4"), [404.0; 4]);
}

/// What 80 threads leave, each of which starts with two of the numbers from 1.
fn with_cub(body: &str) -> Vec<f64> {
    let source = format!(
        "#include <hipcub/hipcub.hpp>
using namespace hipcub;
struct Less {{ __device__ int operator()(int a, int b) const {{ return a - b; }} }};
__global__ void k(int *r) {{
    int t = threadIdx.x, items[2], whole = 0;
    r[2 * t] = 2 * t + 1, r[2 * t + 1] = 2 * t + 2;
    BlockLoad<int, 80, 2>().Load(r, items);
    {body}
    BlockStore<int, 80, 2, BLOCK_STORE_TRANSPOSE>().Store(r, items);
}}"
    );
    results("k.hip", &source, "--grid 1 --block 80 --arg r=zeros:160")
}

#[test]
fn cub_scans_and_differences() {
    let using = |class: &str, call: &str| {
        with_cub(&format!("typedef {class} C; __shared__ C::TempStorage s; C(s).{call};"))
    };
    let sum = |count: i32| count * (count + 1) / 2;
    let scan = "BlockScan<int, 80>";
    assert_eq!(using(scan, "InclusiveSum(items, items)"), listed(160, |it| sum(it + 1)));
    assert_eq!(
        using(scan, "ExclusiveSum(items, items, whole); items[1] = whole"),
        listed(160, |it| if it % 2 == 0 { sum(it) } else { sum(160) })
    );
    assert_eq!(
        using(scan, "ExclusiveSum(1, items[0]); C(s).InclusiveSum(2, items[1])"),
        listed(160, |it| if it % 2 == 0 { it / 2 } else { it + 1 })
    );
    assert_eq!(
        using("WarpScan<int, 16>", "ExclusiveSum(1, items[0], items[1])"),
        listed(160, |it| if it % 2 == 0 { it / 2 % 16 } else { 16 })
    );
    assert_eq!(
        using("BlockAdjacentDifference<int, 80>", "SubtractRight(items, items, Less())"),
        listed(160, |it| if it < 159 { -1 } else { 160 })
    );
}

#[test]
fn a_name_picks_an_instance_or_an_overload() {
    let source = "template <class T, int N = 3> __global__ void k(T *r) { *r = N / T(2); }
__global__ void twin(int *r) { *r = 1; }
__global__ void twin(float *r) { *r = 2; }";
    let picked = |name: &str| {
        results("k.hip", source, &format!("--kernel {name} --grid 1 --block 1 --arg r=zeros:1"))
    };
    assert_eq!(picked("k<int,65>"), [32.0]);
    assert_eq!(picked("k<float>"), [1.5]);
    assert_eq!(picked("twin(float*)"), [2.0]);
}
