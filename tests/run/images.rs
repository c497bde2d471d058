//! OpenCL's images, from files and to them.

use serde_json::json;

use crate::support::{Folder, findings, text};

const SOURCE: &str = "constant sampler_t linear = CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;
kernel void invert(read_only image2d_t in, write_only image2d_t out, int width, int height) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    if (at.x < width && at.y < height) write_imagef(out, at, 1 - read_imagef(in, at));
}
kernel void between(read_only image2d_t in, global float4 *out) {
    out[0] = read_imagef(in, linear, (float2)(1, 1));
    out[1] = read_imagef(in, linear, (float2)(0, 0.5f));
}
kernel void twice(read_write image2d_t it, global float4 *out) {
    write_imagef(it, (int2)(0), (float4)(0.5f, 7, 7, 7));
    atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_acq_rel, memory_scope_work_item);
    *out = read_imagef(it, (int2)(0));
}";
const INVERT: &str = "k.cl --cl-std CL2.0 --kernel invert";

#[test]
fn a_picture_goes_through_png_and_back() {
    let folder = Folder::with("k.cl", SOURCE);
    let pixels: Vec<u8> = (0..18).map(|it| 10 * it).collect();
    folder.save("in.npy", &[2, 3, 3], pixels.clone());
    folder.clean_report(&format!("{INVERT} --arg in=in.npy --arg out=in.npy --out once"));
    let inverted: Vec<f64> = pixels.iter().map(|&it| f64::from(255 - it)).collect();
    assert!(folder.load("once/out.npy").bytes.iter().map(|&it| f64::from(it)).eq(inverted));
    let line = "--arg in=once/out.png --arg out=once/out.png --expect out=in.npy";
    let report = folder.clean_report(&format!("{INVERT} {line}"));
    assert_eq!(report["comparisons"][0]["compared"], 18);

    // With no format of its own, an output holds floats and has the input's size.
    let report = folder.clean_report(&format!("{INVERT} --arg in=once/out.png --out floats"));
    assert_eq!(report["outputs"][0]["shape"], json!([2, 3, 4]));
    let line = "--arg in=floats/out.png --arg out=in.npy --expect out=once/out.png";
    folder.clean_report(&format!("{INVERT} {line}"));
}

#[test]
fn a_filter_mixes_pixels_with_the_border() {
    let folder = Folder::with("k.cl", SOURCE);
    folder.save("in.npy", &[2, 2], [1.0_f32, 2.0, 3.0, 6.0]);
    let report =
        folder.clean_report("k.cl --cl-std CL2.0 --kernel between --block 1 --arg in=in.npy");
    assert_eq!(report["outputs"][0]["first"], json!([3.0, 0.0, 0.0, 1.0, 0.5, 0.0, 0.0, 1.0]));
}

#[test]
fn what_is_read_back_has_been_through_the_format() {
    let folder = Folder::with("k.cl", SOURCE);
    folder.save("it.npy", &[1, 1], [0_u8]);
    let line = "k.cl --cl-std CL2.0 --kernel twice --block 1 --arg it=it.npy";
    folder
        .clean_report(&format!("{line} --expect it=128 --expect out={},0,0,1", 128.0_f32 / 255.0));
}

#[test]
fn a_pixel_outside_the_image_is_a_finding() {
    let folder = Folder::with("k.cl", SOURCE);
    let line = format!("{INVERT} --arg in=random:4,8,4 --arg width=8 --arg height=4");
    let report = folder.report(&format!("{line} --arg out=zeros:4,7,4"));
    assert_eq!(findings(&report), [(4, "out-of-bounds")]);
    let message = "writes pixel (7, 0) of `out`, which is out of bounds for 7 x 4 pixels";
    assert!(text(&report["text"]).contains(message), "{}", report["text"]);
    folder.clean_report(&format!("{line} --arg out=zeros:4,8,4"));
}

#[test]
fn a_bad_image_is_named() {
    let folder = Folder::with("k.cl", SOURCE);
    folder.write("bad.png", "no picture");
    folder.save("wide.npy", &[1, 1], [0.0_f64]);
    for (value, words) in [
        ("bad.png", "bad.png is not a PNG file"),
        ("wide.npy", "not float64"),
        ("random:4", "takes the shape (height, width)"),
        ("random:4,4,5", "with up to 4"),
    ] {
        assert!(folder.refusal(&format!("{INVERT} --arg in={value}")).contains(words), "{value}");
    }
}
