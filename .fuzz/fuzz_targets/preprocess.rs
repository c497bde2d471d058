#![no_main]

use cuf_syntax::{Language, Source, SourceForm, preprocess::preprocess};

libfuzzer_sys::fuzz_target!(|text: &str| {
    cuf_fuzz::on_deep_stack(|| {
        for language in [
            Language::Fortran(SourceForm::Free),
            Language::Fortran(SourceForm::Fixed),
            Language::Hip,
        ] {
            preprocess(&Source::standalone(text, language));
        }
    });
});
