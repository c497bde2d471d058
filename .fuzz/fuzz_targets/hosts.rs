#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    cuf_fuzz::check("a.cpp", text);
    cuf_fuzz::check("a.py", text);
});
