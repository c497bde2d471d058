//! "Show PTX" and "Run kernel".

use serde_json::{Value, json};

use crate::PROJECT;
use crate::client::Client;

const ENDLESS: &str = "// cuf: run --grid 1 --block 1 --arg a=zeros:1\nkernel void k(global volatile int *a) {\n  while (1) a[get_global_id(0)] += 1;\n}\n";

fn start(files: &[(&str, &str)], capabilities: Value, mut run: Value) -> Client {
    run["device"] = json!("cpu");
    Client::start_with(files, capabilities, json!({"cuf": {"run": run}}))
}

/// The parameters that carry out a lens of the file.
fn lens(client: &mut Client, name: &str, title: &str) -> Value {
    let lenses = client.request("textDocument/codeLens", client.document(name));
    let command = &lenses
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["command"]["title"] == title)
        .unwrap()["command"];
    json!({"command": command["command"], "arguments": command["arguments"]})
}

fn failure(client: &mut Client, params: Value) -> String {
    let id = client.begin("workspace/executeCommand", params);
    client.response(id)["error"]["message"].as_str().unwrap().to_owned()
}

#[test]
fn ptx_follows_the_unsaved_text_and_opens_in_any_client() {
    let mut client =
        start(PROJECT, json!({"window": {"showDocument": {"support": true}}}), json!({}));
    client.open("kernels.cuf");
    let show = lens(&mut client, "kernels.cuf", "Show PTX");
    client.edit("kernels.cuf", (7, 23), (7, 24), "sqrt(a(i))");
    client.edit("kernels.cuf", (0, 0), (0, 0), &"\n".repeat(20));
    let ptx = client.request("workspace/executeCommand", show.clone())["ptx"].take();
    assert!(
        ptx.as_str().unwrap().contains(".visible .entry")
            && ptx.as_str().unwrap().contains("sqrt.")
    );
    let shown = client.wait_for(|it| it["method"] == "window/showDocument");
    let path = lsp_types::Url::parse(shown["params"]["uri"].as_str().unwrap())
        .unwrap()
        .to_file_path()
        .unwrap();
    assert_eq!(std::fs::read_to_string(path).unwrap(), ptx);

    client.edit("kernels.cuf", (27, 0), (27, 0), "i = (\n");
    assert!(failure(&mut client, show).contains("kernels.cuf:28"));
}

#[test]
fn a_traced_run_has_a_text_for_each_line() {
    let source = "kernel void k(global int *a) {\n  int t = get_global_id(0);\n  \
        for (int i = 0; i < 6; i++)\n    if (i > t) continue;\n}\n";
    let mut client = start(&[("k.cl", source)], json!({}), json!({}));
    client.open("k.cl");
    let mut run = lens(&mut client, "k.cl", "Run kernel");
    run["arguments"][0]["trace"] = json!("2");
    let annotation =
        |line: u32, text: &str| json!({"uri": client.uri("k.cl"), "line": line, "text": text});
    let expected = json!([
        annotation(1, "t = 2"),
        annotation(2, "i = 0 | i = 1 | i = 2 | … 3 more | i = 6"),
        annotation(3, "ran 6 times"),
    ]);
    assert_eq!(client.request("workspace/executeCommand", run)["annotations"], expected);
}

#[test]
fn code_actions_offer_both_commands_inside_a_kernel_only() {
    let literals = json!({"codeActionLiteralSupport": {"codeActionKind": {"valueSet": []}}});
    let mut client = start(PROJECT, json!({"textDocument": {"codeAction": literals}}), json!({}));
    let mut titles = |line: u32| {
        let place = json!({"line": line, "character": 0});
        let params = json!({"textDocument": {"uri": client.uri("kernels.cuf")}, "range": {"start": place, "end": place}, "context": {"diagnostics": []}});
        let actions = client.request("textDocument/codeAction", params);
        actions
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["title"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(titles(6), ["Write the launch in a `cuf: run` comment", "Run kernel", "Show PTX"]);
    assert_eq!(titles(0), ["Add `implicit none` and the declarations"]);
}

#[test]
fn findings_of_a_run_are_diagnostics_until_the_next_edit() {
    let mut client = start(PROJECT, json!({}), json!({}));
    client.open("kernels.cuf");
    let run = lens(&mut client, "kernels.cuf", "Run kernel");
    let report = client.request("workspace/executeCommand", run.clone());
    assert_eq!((&report["device"], &report["findings"]), (&json!("cpu"), &json!([])));
    client.wait_for(|it| it["method"] == "window/showMessage");

    client.edit("kernels.cuf", (7, 27), (7, 31), "a(i + n)");
    assert_ne!(client.request("workspace/executeCommand", run)["findings"], json!([]));
    let has_finding = |it: &Value| {
        it["params"]["diagnostics"]
            .as_array()
            .is_some_and(|all| all.iter().any(|it| it["source"] == "cuf-run"))
    };
    client.wait_for(has_finding);
    let version = client.edit("kernels.cuf", (0, 0), (0, 0), "\n");
    assert!(!has_finding(&client.wait_for(|it| it["params"]["version"] == version)));
}

#[test]
fn an_endless_kernel_is_stopped_or_cancelled() {
    let mut client = start(
        &[("k.cl", ENDLESS)],
        json!({"window": {"workDoneProgress": true}}),
        json!({"timeout": 0.2}),
    );
    let run = lens(&mut client, "k.cl", "Run kernel");
    assert_eq!(
        client.request("workspace/executeCommand", run.clone())["findings"][0]["code"],
        "timeout"
    );

    client.notify(
        "workspace/didChangeConfiguration",
        json!({"settings": {"cuf": {"run": {"device": "cpu", "timeout": 600}}}}),
    );
    let mut with_token = run.clone();
    with_token["workDoneToken"] = json!("mine");
    let id = client.begin("workspace/executeCommand", with_token);
    client.wait_for(|it| it["params"]["token"] == "mine");
    client.notify("window/workDoneProgress/cancel", json!({"token": "mine"}));
    assert_eq!(client.response(id)["error"]["code"], -32800);

    let id = client.begin("workspace/executeCommand", run);
    client.notify("$/cancelRequest", json!({"id": id}));
    assert_eq!(client.response(id)["error"]["code"], -32800);
}

#[cfg(unix)]
#[test]
fn the_launcher_goes_before_the_command() {
    let launcher = json!(["sh", "-c", "echo queued; touch launched; exec \"$@\"", "sh"]);
    let mut client = start(PROJECT, json!({}), json!({"launcher": launcher}));
    let run = lens(&mut client, "kernels.cuf", "Run kernel");
    assert!(!client.path("launched").exists());
    assert_eq!(client.request("workspace/executeCommand", run)["device"], "cpu");
    assert!(client.path("launched").exists());
}

#[test]
fn failures_come_in_words() {
    let mut client = start(PROJECT, json!({}), json!({"launcher": ["no-such-launcher"]}));
    let run = lens(&mut client, "kernels.cuf", "Run kernel");
    assert!(failure(&mut client, run.clone()).starts_with("cannot start no-such-launcher"));
    let unknown = json!({"command": "cuf.showPtx", "arguments": [{"uri": client.uri("kernels.cuf"), "kernel": "other"}]});
    assert_eq!(failure(&mut client, unknown), "there is no such kernel; this file has scale");
    client.notify(
        "workspace/didChangeConfiguration",
        json!({"settings": {"cuf": {"run": {"enabled": false}}}}),
    );
    assert!(failure(&mut client, run).contains("cuf.run.enabled"));
}

fn has_finding(diagnostics: &[Value]) -> bool {
    diagnostics.iter().any(|it| it["source"] == "cuf-run")
}

#[test]
fn a_run_and_its_findings_follow_unsaved_edits_of_an_include() {
    let kernel = "#include \"k.h\"\n// cuf: run --grid 1 --block 1 --arg a=zeros:4\nkernel void k(global int *a) { a[AT] = 1; }\n";
    let files = [("k.cl", kernel), ("k.h", "#define AT 0\n"), ("other.cl", "")];
    let mut client = start(&files, json!({}), json!({}));
    files.iter().for_each(|(name, _)| client.open(name));
    client.edit("k.h", (0, 11), (0, 12), "9");
    let run = lens(&mut client, "k.cl", "Run kernel");
    assert_ne!(client.request("workspace/executeCommand", run)["findings"], json!([]));
    while !has_finding(&client.diagnostics("k.cl")) {}
    client.edit("k.h", (0, 11), (0, 12), "1");
    assert!(!has_finding(&client.diagnostics("k.cl")));
}

#[test]
fn a_compile_error_is_listed_once() {
    let mut client = start(&[("k.cl", "kernel void k() { x = 1; }\n")], json!({}), json!({}));
    let run = lens(&mut client, "k.cl", "Run kernel");
    assert_ne!(client.request("workspace/executeCommand", run)["findings"], json!([]));
    client.open("k.cl");
    let opened = client.wait_for(|it| it["params"]["version"] == 1);
    assert_eq!(opened["params"]["diagnostics"].as_array().unwrap().len(), 1);
}

#[test]
fn an_old_lens_finds_its_loop() {
    let nest = |value: u32| format!("!$cuf kernel do\ndo i = 1, 4\na(i) = {value}\nend do\n");
    let text =
        format!("subroutine s(a)\ninteger, device :: a(4)\n{}{}end\n", nest(1111), nest(2222));
    let mut client = start(&[("a.cuf", &text)], json!({}), json!({}));
    client.open("a.cuf");
    let lenses = client.request("textDocument/codeLens", client.document("a.cuf"));
    // The first loop comes to have the line and the name of the second.
    client.edit("a.cuf", (0, 0), (0, 0), "\n\n\n\n");
    for (lens, value) in [(1, "1111"), (3, "2222")] {
        let shown = client.request("workspace/executeCommand", lenses[lens]["command"].clone());
        assert!(shown["ptx"].as_str().unwrap().contains(value));
    }
}

#[test]
fn mistakes_in_a_run_comment_are_underlined() {
    let text = "// cuf: run --gird 4\nkernel void a(int n) {}\n// cuf: run --arg m=1 --arg n=1\nkernel void b(int n) {}\n";
    let mut client = start(&[("k.cl", text)], json!({}), json!({}));
    client.open("k.cl");
    let place = |it: &Value| {
        json!([
            it["code"],
            it["range"]["start"]["line"],
            it["range"]["start"]["character"],
            it["range"]["end"]["character"]
        ])
    };
    let found: Vec<_> = client.diagnostics("k.cl").iter().map(place).collect();
    assert_eq!(json!(found), json!([["run-comment", 0, 12, 18], ["run-comment", 2, 18, 19]]));
}

#[cfg(unix)]
#[test]
fn no_child_and_no_scratch_folder_outlives_the_server() {
    use std::io::Read;
    let endings: [fn(&mut Client); 3] =
        [Client::terminate, Client::close_input, |it| _ = it.exit()];
    for end in endings {
        // The launcher and the run both hold the pipe open for as long as they live.
        let launcher = json!(["sh", "-c", "exec 3>alive; \"$@\"; exit", "sh"]);
        let mut client =
            start(&[("k.cl", ENDLESS)], json!({}), json!({"launcher": launcher, "timeout": 600}));
        let pipe = client.path("alive");
        assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
        let run = lens(&mut client, "k.cl", "Run kernel");
        client.begin("workspace/executeCommand", run);
        let mut alive = std::fs::File::open(pipe).unwrap();
        end(&mut client);
        assert_eq!(alive.read(&mut [0]).unwrap(), 0);
        assert_eq!(std::fs::read_dir(client.path("../tmp")).unwrap().count(), 0);
    }
}
