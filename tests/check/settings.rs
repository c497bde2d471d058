use crate::{Project, TYPO};

const NEEDS_WIDTH_8: &str = "#if WIDTH != 8\n#error wrong width\n#endif\nend\n";

#[test]
fn flags_beat_cuf_toml_which_beats_the_compile_commands() {
    let project = Project::new(&[("a.F90", NEEDS_WIDTH_8)]);
    let is_width_8 = |flags| project.findings(flags).is_empty();
    assert!(!is_width_8(""));
    let commands =
        r#"[{"directory": ".", "file": "../a.F90", "command": "nvfortran -DWIDTH=8 -c ../a.F90"}]"#;
    project.write("build/compile_commands.json", commands);
    assert!(is_width_8(""));
    assert!(!is_width_8("--isolated"));
    project.write("cuf.toml", "defines = ['WIDTH=4']");
    assert!(!is_width_8(""));
    assert!(is_width_8("-D WIDTH=8"));
    project.write(
        "cuf.toml",
        "defines = ['WIDTH=4']\n[[overrides]]\nfiles = ['*.F90']\ndefines = ['WIDTH=8']",
    );
    assert!(is_width_8(""));
    assert!(!is_width_8("-UWIDTH"));
}

#[test]
fn the_nearest_cuf_toml_decides() {
    let project = Project::new(&[
        ("cuf.toml", "exclude = ['old']"),
        ("a.F90", NEEDS_WIDTH_8),
        ("old/a.cuf", TYPO),
        ("inner/cuf.toml", "\u{feff}defines = ['WIDTH=8']\r\n"),
        ("inner/b.F90", NEEDS_WIDTH_8),
    ]);
    assert_eq!(project.findings(""), ["a.F90:2:1 error-directive"]);
    assert!(project.findings("inner/b.F90 old/a.cuf").is_empty());
}

#[test]
fn a_prelude_supplies_what_the_host_glues_on() {
    let project = Project::new(&[
        (
            "cuf.toml",
            "[[overrides]]\nfiles = ['k/*.cl']\ndefines = ['N=4']\nprelude = ['k/common.cl']",
        ),
        ("k/common.cl", "typedef float real;\n"),
        ("k/fill.cl", "kernel void fill(global real *a) { a[get_global_id(0)] = N; }\n"),
    ]);
    assert!(project.run("").stderr.ends_with("no problems.\n"));
    assert!(project.run("--isolated").stderr.contains("2 unknown names (N, real)"));
}

#[test]
fn a_custom_target_sets_the_architecture_macro() {
    let project = Project::new(&[("a.cu", "#if __CUDA_ARCH__ != 1110\n#error other\n#endif\n")]);
    assert_eq!(project.findings("").len(), 1);
    project
        .write("cuf.toml", "arch = 'sm_custom'\ncuda-custom-sm = 'sm_111a'\ncuda-custom-ptx = 222");
    assert!(project.findings("").is_empty());
}

#[test]
fn broken_settings_are_named() {
    let project = Project::new(&[("a.cuf", "end\n")]);
    for (settings, words) in [
        ("include_dirs = []", ["line 1", "did you mean `include-dirs`"]),
        ("\ndefines = [", ["cuf.toml", "line 2"]),
        ("gpu-memory = 'manged'", ["cuf.toml", "did you mean `managed`"]),
        ("[[overrides]]\ndefines = []", ["line 1", "`files`"]),
        ("prelude = ['a.cuf', 'absent.h']", ["line 1, column 21", "absent.h"]),
        ("ignore = ['hint',\n 'nope']", ["line 2, column 2", "`nope`"]),
        ("arch = 'sm_80'\n[[overrides]]\nfiles = ['a']\narch = 'x'", ["line 4, column 8", "`x`"]),
        ("exclude = ['a', '[']", ["line 1, column 17", "glob"]),
        ("arch = 'sm_90'\ncuda-version = 11.4", ["cuf.toml", "too new"]),
    ] {
        project.write("cuf.toml", settings);
        project.refuses("", &words);
    }
}

#[test]
fn broken_settings_stop_only_the_files_under_them() {
    let project = Project::new(&[
        ("src/a.cuf", TYPO),
        ("notes/cuf.toml", "?"),
        ("other/cuf.toml", "?"),
        ("other/b.cuf", "end\n"),
    ]);
    assert_eq!(project.findings("src"), ["src/a.cuf:4:11 undeclared-name"]);
    assert_eq!(project.findings("--exclude other"), project.findings("src/a.cuf"));
    project.refuses("other/b.cuf", &["cuf.toml", "line 1"]);
    project.refuses("", &["cuf.toml", "line 1"]);
}

#[test]
fn overrides_apply_in_order_however_they_name_a_file() {
    let settings = |patterns: [&str; 2]| {
        let layers = patterns.into_iter().zip([4, 8]);
        let layer =
            |(it, width)| format!("[[overrides]]\nfiles = ['{it}']\ndefines = ['WIDTH={width}']\n");
        layers.map(layer).collect::<String>()
    };
    let project = Project::new(&[("src/deep/a.F90", NEEDS_WIDTH_8)]);
    for last in ["src", "*.F90", "./src/*", "s?c/deep/", "src/**/a.*", "{src/deep,lib}/a.F90"] {
        project.write("cuf.toml", settings(["src/deep/a.F90", last]));
        assert!(project.findings("").is_empty(), "{last}");
    }
    project.write("cuf.toml", settings(["src", "src/*.F90"]));
    assert_eq!(project.findings("").len(), 1);
}

#[test]
fn init_lists_the_macros_that_the_project_tests() {
    let guarded =
        "#ifndef GUARD\n#define GUARD\n#if defined(_CUDA) && WIDTH > 4\n#endif\n#endif\nend\n";
    let project = Project::new(&[("a.F90", guarded)]);
    assert_eq!(project.run("--init").status, 0);
    let written = std::fs::read_to_string(project.path("cuf.toml")).unwrap();
    assert!(written.contains("[\n    # \"WIDTH\",  # in 1 file\n]"), "{written}");
    assert_eq!(project.run("").status, 0);
    project.refuses("--init", &["exists"]);
}

/// Every key that users may have stored. Keep this text as it is, and add to it.
#[test]
fn every_released_key_is_read_and_is_in_the_editor_schema() {
    let settings = "\
        defines = ['A', 'B=2']\nundefines = ['C']\ninclude-dirs = ['inc']\nprelude = ['p.h']\nsource-form = 'free'\n\
        default-real-8 = true\ndefault-integer-8 = false\ncl-std = 'CL3.0'\narch = 'cc90'\ncuda-version = '12.4'\n\
        cuda-custom-sm = 'sm_111'\ncuda-custom-ptx = 222\ngpu-memory = 'managed'\nwarp-size = 64\nexclude = ['old']\n\
        select = ['all']\nignore = ['hint']\noverrides = [{files = ['*.cl'], cl-std = 'CL2.0'}]\n\
        acc = true\nmp = false\nformat = {indent-width = 3, line-length = 100, keyword-case = 'lower'}\n\
        built = ['a.f']\nconfiguration = 'x'\nconfigurations = [{name = 'x', defines = ['D']}]";
    let project = Project::new(&[("cuf.toml", settings), ("p.h", ""), ("a.f", "end\n")]);
    assert_eq!(project.run("").status, 0);

    let schema = include_str!("../../editors/vscode/schemas/cuf.schema.json");
    let schema: serde_json::Value = serde_json::from_str(schema).unwrap();
    let mut keys: Vec<&str> =
        settings.lines().map(|line| line.split(' ').next().unwrap()).collect();
    let mut described: Vec<&String> = schema["properties"].as_object().unwrap().keys().collect();
    keys.sort();
    described.sort();
    assert_eq!(described, keys);
    let targets = schema["definitions"]["arch"]["enum"].as_array().unwrap();
    assert!(
        cuf_base::workspace::Target::known()
            .chain(cuf_base::workspace::Target::amd())
            .all(|target| targets.contains(&target.name.into()))
    );
}
