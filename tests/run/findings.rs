//! Each kernel under findings/ has a bug that `-D FIXED` removes. A comment `finds CODE: WORDS`
//! marks the line of each finding.

use crate::support::{Case, findings, items, text};

#[test]
fn each_bug_is_found_at_its_line_and_its_twin_is_clean() {
    let (cases, mut found) = (Case::all_in("run/findings"), Vec::new());
    for case in &cases {
        let (folder, selection) = case.prepare();
        let source = std::fs::read_to_string(&case.file).unwrap();
        let limit = if case.name == "endless" { "--timeout 0.2" } else { "" };
        let report = folder.report(&format!("{selection} {limit}"));
        let context = format!("{}\n{}", case.title(), text(&report["text"]));
        let [(line, code)] = findings(&report)[..] else { panic!("not one finding in {context}") };
        let marker = source.lines().nth(line - 1).unwrap().split_once(&format!("finds {code}: "));
        let message = text(&items(&report["findings"])[0]["message"]);
        assert!(marker.is_some_and(|(_, words)| message.contains(words)), "{context}");
        found.push((&case.file, line));
        folder.clean_report(&format!("{selection} -D FIXED"));
    }
    found.dedup();
    assert_eq!(found.len(), cases.len());
}
