#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = cuf_runner::ptx::parse(text);
});
