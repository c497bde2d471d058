#![no_main]

use cuf_syntax::{Language, Source, SourceForm, fortran};

libfuzzer_sys::fuzz_target!(|text: &str| {
    for (name, form) in [("a.cuf", SourceForm::Free), ("a.f", SourceForm::Fixed)] {
        cuf_fuzz::on_deep_stack(|| {
            assert!(
                fortran::parse(&Source::standalone(text, Language::Fortran(form))).root().text()
                    == text
            );
        });
        cuf_fuzz::check(name, text);
    }
});
