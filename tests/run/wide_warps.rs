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
    folder.clean_report("k.hip --grid 1 --block 64");
    assert_eq!(
        findings(&folder.report("k.hip --grid 1 --block 64 --warp-size 32")),
        [(4, "data-race")]
    );
}

#[test]
fn a_target_gives_the_width_and_the_macros() {
    let source = "__global__ void k(int *out) {
    #ifdef __GFX9__
        out[0] = 9;
    #endif
        out[1] = warpSize; out[2] = __AMDGCN_WAVEFRONT_SIZE;
    }";
    let folder = Folder::with("k.hip", source);
    let first = |options| {
        let line = format!("k.hip --grid 1 --block 1 --arg out=zeros:3 {options}");
        folder.clean_report(&line)["outputs"][0]["first"].clone()
    };
    assert_eq!(first(""), json!([0, 64, 64]));
    assert_eq!(first("--arch gfx90a:xnack-"), json!([9, 64, 64]));
    assert_eq!(first("--arch gfx1201"), json!([0, 32, 32]));
    assert_eq!(first("--arch gfx1201 --warp-size 64"), json!([0, 64, 64]));
    let refused = folder.command(env!("CARGO_BIN_EXE_cuf-ptx"), "k.hip --arch gfx942").output();
    assert!(crate::support::refusal_of(refused.unwrap()).contains("makes no AMD code"));
}

#[test]
fn amd_builtins_give_what_the_instruction_set_says() {
    let cases: [(&str, u32); 26] = [
        ("A(mbcnt_hi)(~0u, A(mbcnt_lo)(0xf0f0f0f0, 100))", 100 + 16 + 9),
        ("A(ds_bpermute)(4 * 63, t)", 63),
        ("A(ds_swizzle)(t, 0x101f)", 41 ^ 4),
        ("A(ds_swizzle)(t, 0x801b)", 42),
        ("A(mov_dpp)(t, 0x1b, 15, 15, false)", 42),
        ("A(update_dpp)(7, t, 0x106, 15, 15, false)", 47),
        ("A(update_dpp)(7, t, 0x107, 15, 15, false)", 7),
        ("A(update_dpp)(7, t, 0x11a, 15, 15, true) + A(mov_dpp)(t, 0x119, 15, 15, true)", 32),
        ("A(update_dpp)(7, t, 0x111, 11, 15, true) + A(update_dpp)(9, t, 0x111, 15, 11, true)", 16),
        ("A(update_dpp)(0, t + 0u, 0x12a, 4, 4, false)", 47),
        ("A(mov_dpp)(t, 0x130, 15, 15, false) * A(mov_dpp)(t, 0x13c, 15, 15, false)", 42 * 40),
        ("A(mov_dpp)(t, 0x140, 15, 15, false) * A(mov_dpp)(t, 0x141, 15, 15, false)", 38 * 46),
        ("A(mov_dpp)(t, 0x142, 15, 15, false) + A(mov_dpp)(t, 0x143, 15, 15, false)", 62),
        ("A(mov_dpp)(t, 0x153, 15, 15, false) * A(mov_dpp)(t, 0x162, 15, 15, false)", 35 * 43),
        ("2 * A(mov_dpp)(t + 0.5f, 0x111, 15, 15, true)", 81),
        ("t == 40 ? 0 : A(update_dpp)(5, t, 0x111, 15, 15, false)", 5),
        ("A(readfirstlane)(t + 5) + A(readlane)(t, 50)", 55),
        ("__shfl_sync(~0ull, t, 60) + (__ballot_sync(~0ull, t > 60) >> 61)", 67),
        ("A(alignbit)(0x11223344, 0x55667788, 36)", 0x4556_6778),
        ("A(perm)(0x11223344, 0x55668788, 0x0c08ff05)", 0x00ff_ff33),
        ("A(ubfe)(0xf0000000, 28, 8)", 15),
        ("A(sbfe)(0xf00, 8, 4) + 3", 2),
        ("A(sdot4)(0xff020304, 0x05010101, 10, false)", 14),
        ("A(udot4)(0xff020304, 0x05010101, 10, false)", 1294),
        ("A(sdot4)(127, 127, 0x7fffffff, true)", 0x7fff_ffff),
        ("A(fmed3f)(t, 3, 7)", 7),
    ];
    let lines = cases
        .iter()
        .zip(0..)
        .map(|((call, _), at)| format!("{{ unsigned v = {call}; if (t == 41) out[{at}] = v; }}\n"));
    let source = format!(
        "#define A(name) __builtin_amdgcn_##name\n__global__ void k(unsigned *out) {{ int t = A(workitem_id_x)();\n{}}}",
        lines.collect::<String>()
    );
    let folder = Folder::with("k.hip", &source);
    folder.clean_report("k.hip --grid 1 --block 64 --arg out=zeros:26 --out .");
    assert_eq!(folder.load("out.npy").values(), cases.map(|it| f64::from(it.1)));
}

#[test]
fn a_kernel_in_a_string_runs_with_its_hosts_macros() {
    let source = "import pyopencl as cl
A = 'kernel void a(global int *o) { o[0] = 1; }'
B = ('kernel void b(global int *o) {\\n'
     '  o[get_global_id(0)] = N; }')
cl.Program(c, B).build('-DN=7')
";
    let folder = Folder::with("host.py", source);
    let report = folder.clean_report("host.py --kernel b --grid 1 --block 2 --arg o=zeros:2");
    assert_eq!(report["outputs"][0]["first"], json!([7, 7]));
    assert!(report["notes"].to_string().contains("took -DN=7 from host.py"), "{report}");
    let report = folder.report("host.py --kernel b --grid 1 --block 2 --arg o=zeros:1");
    assert_eq!(findings(&report), [(4, "out-of-bounds")]);
}
