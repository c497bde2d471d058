//! Diagnostics follow edits, the disk and the settings.

use serde_json::{Value, json};

use crate::client::{Client, problems};
use crate::{KERNELS, MAIN, PROJECT};

fn lines(problems: Vec<(String, u64)>) -> Vec<u64> {
    problems.into_iter().map(|(_, line)| line).collect()
}

fn file_changed(client: &mut Client, name: &str, kind: u8) {
    client.notify(
        "workspace/didChangeWatchedFiles",
        json!({"changes": [{"uri": client.uri(name), "type": kind}]}),
    );
}

#[test]
fn an_edit_breaks_and_mends_a_dependent_file() {
    let mut client = Client::start(PROJECT);
    for name in ["main.cuf", "kernels.cuf"] {
        client.open(name);
        assert_eq!(client.problems(name), []);
    }
    client.edit("kernels.cuf", (2, 42), (2, 42), ", extra");
    assert_eq!(lines(client.problems("main.cuf")), [4]);
    client.edit("kernels.cuf", (2, 42), (2, 49), "");
    assert_eq!(client.problems("main.cuf"), []);

    client.edit("main.cuf", (4, 24), (4, 25), "b");
    assert_eq!(client.problems("main.cuf"), [("undeclared-name".to_owned(), 4)]);
    client.notify("textDocument/didClose", client.document("main.cuf"));
    assert_eq!(client.problems("main.cuf"), []);
}

#[test]
fn a_client_that_pulls_is_told_when_to_pull_again() {
    let capabilities = json!({"textDocument": {"diagnostic": {}}, "workspace": {"diagnostics": {"refreshSupport": true}}});
    let mut client = Client::start_with(PROJECT, capabilities, Value::Null);
    let pull = |client: &mut Client| {
        let report = client.request("textDocument/diagnostic", client.document("main.cuf"));
        lines(problems(report["items"].as_array().unwrap()))
    };
    client.open("kernels.cuf");
    client.open("main.cuf");
    assert_eq!(pull(&mut client), [0; 0]);
    client.edit("kernels.cuf", (2, 42), (2, 42), ", extra");
    client.wait_for(|it| it["method"] == "workspace/diagnostic/refresh");
    assert_eq!(pull(&mut client), [4]);
}

#[test]
fn files_that_change_on_disk_are_read_again() {
    let capabilities =
        json!({"workspace": {"didChangeWatchedFiles": {"dynamicRegistration": true}}});
    let mut client = Client::start_with(&[("main.cuf", MAIN)], capabilities, Value::Null);
    client.wait_for(|it| it["method"] == "client/registerCapability");
    client.open("main.cuf");
    assert_eq!(client.problems("main.cuf"), []);
    client.write("src/kernels.cuf", &KERNELS.replace("scale", "other"));
    file_changed(&mut client, "src/kernels.cuf", 1);
    assert_eq!(lines(client.problems("main.cuf")), [1]);
    client.write("src/kernels.cuf", KERNELS);
    file_changed(&mut client, "src/kernels.cuf", 2);
    assert_eq!(client.diagnostics("main.cuf"), [Value::Null; 0]);
    std::fs::remove_dir_all(client.path("src")).unwrap();
    file_changed(&mut client, "src", 3);
    assert_eq!(client.diagnostics("main.cuf").len(), 1, "the hint that the module is missing");
}

#[test]
fn settings_reload_and_a_broken_file_is_named() {
    let mut client = Client::start(&[("a.cuf", "#ifndef OK\n#error no\n#endif\nend\n")]);
    client.open("a.cuf");
    assert_eq!(lines(client.problems("a.cuf")), [1]);
    client.write("cuf.toml", "defines = [\"OK\"]\n");
    file_changed(&mut client, "cuf.toml", 1);
    assert_eq!(client.problems("a.cuf"), []);
    client.write("cuf.toml", "defnies = []\n");
    file_changed(&mut client, "cuf.toml", 2);
    let shown = client.diagnostics("cuf.toml");
    assert!(shown[0]["message"].as_str().unwrap().contains("did you mean `defines`"));
    assert_eq!(shown[0]["range"]["end"], json!({"line": 0, "character": 7}));

    client.write("cuf.toml", "");
    assert_eq!(client.problems("cuf.toml"), []);
    client.notify(
        "workspace/didChangeConfiguration",
        json!({"settings": {"cuf": {"arch": "sm_90"}}}),
    );
    assert_eq!(
        client.request("cuf/status", json!({"uri": client.uri("a.cuf")}))["target"],
        "sm_90"
    );
}

#[test]
fn the_editor_switches_between_configurations() {
    let settings =
        "[[configurations]]\nname = 'gpu'\ndefines = ['GPU']\n[[configurations]]\nname = 'cpu'\n";
    let source = "implicit none\n#ifdef GPU\na = 1\n#else\nb = 1\n#endif\nend\n";
    let mut client = Client::start(&[("cuf.toml", settings), ("a.F90", source)]);
    client.open("a.F90");
    assert_eq!(lines(client.problems("a.F90")), [2]);
    let choice = json!({"settings": {"cuf": {"configuration": "cpu"}}});
    client.notify("workspace/didChangeConfiguration", choice);
    assert_eq!(lines(client.problems("a.F90")), [4]);
    let status = client.request("cuf/status", json!({"uri": client.uri("a.F90")}));
    assert_eq!(status["configuration"], "cpu");
}

#[test]
fn a_fault_in_an_unopened_include_stands_in_that_file() {
    let mut client =
        Client::start(&[("k.cl", "#include \"k.h\"\n"), ("k.h", "\nint f() { return x; }\n")]);
    client.open("k.cl");
    assert_eq!(lines(client.problems("k.h")), [1]);
    let links = client.request("textDocument/documentLink", client.document("k.cl"));
    assert_eq!(links[0]["target"], client.uri("k.h"));
    client.edit("k.cl", (0, 0), (1, 0), "");
    assert_eq!(client.problems("k.h"), []);
}

#[test]
fn stray_and_untitled_files_see_their_neighbours() {
    let faulty = MAIN.replace("(a, 32)", "(a)");
    let mut client = Client::start(&[
        ("kernels.cuf", KERNELS),
        ("../stray/kernels.cuf", KERNELS),
        ("../stray/main.cuf", &faulty),
    ]);
    client.open("../stray/main.cuf");
    assert_eq!(lines(client.problems("../stray/main.cuf")), [4]);
    client.open_as("untitled:Untitled-1", "cuda-fortran", &faulty);
    assert_eq!(lines(client.problems("untitled:Untitled-1")), [4]);
    client.open_as("untitled:Untitled-2", "opencl", "kernel void k() {\n  x = 1;\n}\n");
    assert_eq!(lines(client.problems("untitled:Untitled-2")), [1]);
}

#[test]
fn folders_come_and_go() {
    let mut client = Client::start(&[("../other/deep/kernels.cuf", KERNELS)]);
    let folders = json!([{"uri": client.uri("../other"), "name": "other"}]);
    let found = |client: &mut Client| {
        client.request("workspace/symbol", json!({"query": "scale"})).as_array().unwrap().len()
    };
    assert_eq!(found(&mut client), 0);
    client.notify(
        "workspace/didChangeWorkspaceFolders",
        json!({"event": {"added": folders, "removed": []}}),
    );
    assert_eq!(found(&mut client), 1);
    client.notify(
        "workspace/didChangeWorkspaceFolders",
        json!({"event": {"added": [], "removed": folders}}),
    );
    assert_eq!(found(&mut client), 0);
}
