use super::*;

/// The programs' texts, with each run of blanks as one.
fn found(host: &str, is_python: bool) -> Vec<String> {
    let programs = Programs::of(host, &lexer::tokens(host, is_python), is_python);
    let squeezed = |it: &Unquoted| {
        let at = it.text.find("void").unwrap();
        assert_eq!(&host[it.start + at..][..4], "void", "a token has left its place");
        let lines = it.text.lines().map(|it| Vec::from_iter(it.split_whitespace()).join(" "));
        Vec::from_iter(lines.filter(|it| !it.is_empty())).join("|")
    };
    programs.whole.iter().map(squeezed).collect()
}

#[test]
fn escapes_and_seams_change_no_token() {
    let host = r##"s = "#define N \\\n 4\n" // it's
        "__kernel void k() { printf(\"a\\n\", get_glo" "bal_id(0)); }";"##;
    let text = "#define N \\|4|__kernel void k() { printf(\"a\\n\" , get_global_id (0)); }";
    assert_eq!(found(host, false), [text]);
}

#[test]
fn a_stringifying_macro_ends_directives_only_at_an_escape() {
    let host = "s = S(\\n#define A 1 // one\n + 2\\n __kernel void k() {\n}) + S(int x;);";
    assert_eq!(found(host, false), ["#define A 1 + 2|__kernel void k() {|}|int x;"]);
}

#[test]
fn what_the_host_fills_in_is_a_name() {
    let filled = "__kernel void k( XX a) { a % 2; }";
    for host in [
        "s = '__kernel void k( %s a) { a %% 2; }' % t",
        "s = f'__kernel void k( {t} a) {{ a % 2; }}'",
        "s = '''__kernel void k( ${t} a) { a % 2; }'''",
        "s = '__kernel void k(' + name(t) + ' a) { a % 2; }'",
    ] {
        assert_eq!(found(host, true), [filled], "{host}");
    }
}

#[test]
fn prose_metal_and_parts_are_no_programs() {
    assert!(found("def f():\n  '''__kernel void k() {}'''\n", true).is_empty());
    assert!(
        found("// \"__kernel void k() {}\"\nf(\"write it as __kernel void k() {}\");", false)
            .is_empty()
    );
    assert!(found("s = \"kernel void k(device int *a [[buffer(0)]]) {}\";", false).is_empty());
    assert!(found("s += \"__kernel void k() { if (a) {}\"; s += \"}\";", false).is_empty());
}

#[test]
fn no_prefix_of_a_host_panics() {
    let host = "s = é(R\"x(kernel void k(global é) {\\n'é)x\" \"\\\"é\\\n%(é${é{{\" + f'é{' /* é */ S(kernel void k(){\\é\"é}) }";
    for (end, _) in host.char_indices() {
        for is_python in [false, true] {
            let text = &host[..end];
            let programs = Programs::of(text, &lexer::tokens(text, is_python), is_python);
            assert!(programs.ranges().all(|it| it.end <= end));
        }
    }
}
