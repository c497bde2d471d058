#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    cuf_fuzz::check("a.cl", text);
    cuf_fuzz::check("a.hip", text);
});
