use expect_test::expect;
use serde_json::Value;

use crate::{Project, TYPO};

#[test]
fn text_formats() {
    let project = Project::new(&[("a.cuf", TYPO)]);
    let formats = ["", "--output-format concise", "--output-format github", "--statistics"];
    expect![[r#"
        error[undeclared-name]: `frist` is not declared; did you mean `first`?
         --> a.cuf:4:11
          |
        4 |   first = frist + 1
          |           ^^^^^

        a.cuf:4:11: error[undeclared-name]: `frist` is not declared; did you mean `first`?
        ::error title=cuf (undeclared-name),file=a.cuf,line=4,endLine=4,col=11,endColumn=16::`frist` is not declared; did you mean `first`?
             1  error    undeclared-name
    "#]].assert_eq(&formats.map(|format| project.run(format).stdout).concat());
}

#[test]
fn json_counts_characters_from_1() {
    let project = Project::new(&[("a.cuf", "implicit none\nprint *, 'é😀', nothing\nend\n")]);
    let found: Value = serde_json::from_str(&project.run("--output-format json").stdout).unwrap();
    assert_eq!(
        ["line", "column", "end_line", "end_column"].map(|key| &found[0][key]),
        [2, 16, 2, 23]
    );
    assert_eq!(project.run("--output-format json --ignore all").stdout, "[]\n");
}

#[test]
fn colour_obeys_the_environment() {
    let project = Project::new(&[("a.cuf", TYPO)]);
    let is_coloured = |variables: &[&str]| {
        project
            .command("")
            .envs(variables.iter().map(|name| (name, "1")))
            .output()
            .unwrap()
            .stdout
            .contains(&0x1b)
    };
    assert!(!is_coloured(&[]));
    assert!(is_coloured(&["CLICOLOR_FORCE"]));
    assert!(!is_coloured(&["CLICOLOR_FORCE", "NO_COLOR"]));
}

#[test]
fn source_text_stays_text() {
    let project = Project::new(&[("a, b%.F90", "#error 100% [a](b) {0} \x1b[2J\nend\n")]);
    let printed = |format: &str| project.run(&format!("--output-format {format}")).stdout;
    assert!(!printed("full").contains('\x1b') && !printed("concise").contains('\x1b'));
    let github = printed("github");
    assert!(
        github.contains("file=a%2C b%25.F90,")
            && github.contains("100%25")
            && github.lines().count() == 1
    );
    let sarif: Value = serde_json::from_str(&printed("sarif")).unwrap();
    let result = &sarif["runs"][0]["results"][0];
    assert!(result["message"]["text"].as_str().unwrap().contains(r"\[a\](b) {{0}}"));
    assert_eq!(
        result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
        "a%2C%20b%25.F90"
    );
}

#[test]
fn gitlab_fingerprints_differ_and_survive_a_move() {
    let fingerprints = |text: &str| {
        let report = Project::new(&[("a.cuf", text)]).run("--output-format gitlab").stdout;
        let issues: Vec<Value> = serde_json::from_str(&report).unwrap();
        issues.into_iter().map(|issue| issue["fingerprint"].clone()).collect::<Vec<_>>()
    };
    let twice = [TYPO, &TYPO.replace("bump", "again")].concat();
    let before = fingerprints(&twice);
    assert_ne!(before[0], before[1]);
    assert_eq!(before, fingerprints(&format!("\n\n{twice}")));
}
