//! A file as people save it gives the diagnostics of a clean one, at the same places.

use std::fs;
use std::path::Path;

use crate::{Project, TYPO};

/// The cases with a fault in one file and no options, by name.
fn faulty_cases() -> Vec<(String, String)> {
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/diagnostics");
    let paths =
        ["faults", "gpu-bugs"].into_iter().flat_map(|area| fs::read_dir(cases.join(area)).unwrap());
    let texts = paths
        .map(Result::unwrap)
        .map(|it| (it.file_name().into_string().unwrap(), fs::read_to_string(it.path()).unwrap()));
    texts.filter(|(_, text)| !text.contains(" args: ")).collect()
}

fn findings(save: impl Fn(&str, &str) -> Vec<u8>) -> Vec<String> {
    let project = Project::new(&[]);
    faulty_cases().iter().for_each(|(name, text)| project.write(name, save(name, text)));
    project.findings("")
}

#[test]
fn every_way_of_saving_gives_the_same_findings() {
    let clean = findings(|_, text| text.into());
    assert!(clean.len() > 50);
    let commented = |name: &str, text: &str, words: &[u8]| {
        let mark = if name.ends_with(".cuf") { " ! " } else { " // " };
        text.lines()
            .flat_map(|line| [line.as_bytes(), mark.as_bytes(), words, b"\n"].concat())
            .collect()
    };
    type Save<'a> = &'a dyn Fn(&str, &str) -> Vec<u8>;
    let ways: [(&str, Save<'_>); 11] = [
        ("CRLF", &|_, text| text.replace('\n', "\r\n").into()),
        ("BOM", &|_, text| format!("\u{feff}{text}").into()),
        ("UTF-16", &|_, text| {
            format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
        }),
        ("tabs", &|_, text| text.replace("\n  ", "\n\t\t").into()),
        ("trailing blanks", &|_, text| text.replace('\n', " \t \n").into()),
        ("form feeds", &|_, text| text.replace("\n\n", "\n\x0c\n").into()),
        ("no last newline", &|_, text| text.trim_end().into()),
        ("capitals", &|name, text| {
            if name.ends_with(".cuf") { text.to_uppercase().into() } else { text.into() }
        }),
        ("Latin-1", &|name, text| commented(name, text, b"d\xE9j\xE0 l'\xE9t\xE9")),
        ("Chinese", &|name, text| commented(name, text, "计算网格".as_bytes())),
        ("long lines", &|name, text| commented(name, text, &[b'-'; 200])),
    ];
    for (way, save) in ways {
        assert_eq!(findings(save), clean, "{way}");
    }
}

#[cfg(unix)]
#[test]
fn linked_folders_and_odd_names_are_followed_once() {
    use std::os::unix::fs::symlink;

    let elsewhere = Project::new(&[("b.cuf", TYPO)]);
    let project = Project::new(&[("mes données/é.cuf", TYPO)]);
    symlink(elsewhere.path(""), project.path("linked")).unwrap();
    symlink("..", project.path("mes données/up")).unwrap();
    symlink("loop", project.path("loop")).unwrap();
    symlink(project.path(""), elsewhere.path("back")).unwrap();
    let expected = ["linked/b.cuf:4:11 undeclared-name", "mes données/é.cuf:4:11 undeclared-name"];
    assert_eq!(project.findings(""), expected);
}
