#![no_main]

use cuf_syntax::{Language, Source, SourceForm, fortran};

libfuzzer_sys::fuzz_target!(|text: &str| {
    for (name, form) in [("a.cuf", SourceForm::Free), ("a.f", SourceForm::Fixed)] {
        cuf_fuzz::on_deep_stack(|| {
            let parse = fortran::parse(&Source::standalone(text, Language::Fortran(form)));
            assert!(parse.root().text() == text);
            let source = |text| Source::standalone(text, Language::Fortran(form));
            let earlier = &text[text.ceil_char_boundary(1)..];
            let (_, procedures) = fortran::parse_again(&source(earlier), &Default::default());
            assert_eq!(fortran::parse_again(&source(text), &procedures).0.dump(), parse.dump());
            for change in fortran::format::format(text, &parse, Default::default()) {
                let without_blanks = |it: &str| it.replace([' ', '\t'], "");
                assert_eq!(without_blanks(&text[change.range]), without_blanks(&change.text));
            }
        });
        cuf_fuzz::check(name, text);
    }
});
