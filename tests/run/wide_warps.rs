//! Warps of 64 lanes, and two of 32 side by side.

use serde_json::json;

use crate::support::{Folder, findings};

#[test]
fn a_wavefront_shuffles_and_votes_across_all_its_lanes() {
    let source = "__global__ void k(long *out) {
        int v = 1, t = threadIdx.x;
        for (int o = warpSize / 2; o > 0; o >>= 1) v += __shfl_down(v, o);
        unsigned long upper = __ballot(t % 64 >= 60), branch = 0;
        if (t % 2) branch = __popcll(__ballot(1));
        int last = __shfl(t, warpSize - 1);
        if (t == 65) { out[1] = upper >> 60; out[2] = branch; out[3] = last; out[4] = __lane_id(); }
        if (t == 64) out[0] = v;
    }";
    let folder = Folder::with("k.hip", source);
    let first = |size| {
        let line = format!("k.hip --grid 1 --block 128 --arg out=zeros:5 --warp-size {size}");
        folder.clean_report(&line)["outputs"][0]["first"].clone()
    };
    assert_eq!(first(64), json!([64, 15, 32, 127, 1]));
    assert_eq!(first(32), json!([32, 0, 16, 95, 1]));
}

#[test]
fn a_sub_group_has_the_width_of_a_warp() {
    let source = "kernel void k(global uint *out) {
        uint sum = sub_group_reduce_add(1u), high = sub_group_ballot(1).y;
        if (get_local_id(0) == 0) { out[0] = sum; out[1] = high; out[2] = get_num_sub_groups(); }
    }";
    let folder = Folder::with("k.cl", source);
    let line = "k.cl --cl-std CL2.0 --grid 1 --block 40 --arg out=zeros:3 --warp-size 64";
    assert_eq!(folder.clean_report(line)["outputs"][0]["first"], json!([40, 255, 1]));
}

#[test]
fn only_the_lanes_of_one_warp_run_in_step() {
    let source = "__global__ void k(int *out) {
        volatile __shared__ int s[64];
        s[threadIdx.x] = threadIdx.x;
        out[threadIdx.x] = s[63 - threadIdx.x];
    }";
    let folder = Folder::with("k.hip", source);
    folder.clean_report("k.hip --grid 1 --block 64 --warp-size 64");
    assert_eq!(findings(&folder.report("k.hip --grid 1 --block 64")), [(4, "data-race")]);
}
