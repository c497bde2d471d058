//! "Run program".
#![cfg(unix)]

use serde_json::{Value, json};

use crate::client::Client;

/// It is refused before any compiler is asked for.
const MAIN: &str = "! A comment.\nprogram main\n  use cudafor\n  i = cudaGraphLaunch(1, 2)\nend\n";

fn lenses(client: &mut Client) -> Value {
    client.open("main.cuf");
    client.request("textDocument/codeLens", client.document("main.cuf"))
}

fn await_refusal(client: &mut Client) {
    let is_refusal = |it: &Value| it["code"] == "cannot-run" && it["range"]["start"]["line"] == 3;
    client.wait_for(|it| {
        it["params"]["diagnostics"].as_array().is_some_and(|it| it.iter().any(is_refusal))
    });
}

#[test]
fn a_terminal_gets_the_command_and_its_findings_come_back() {
    let mut client = Client::start(&[("main.cuf", MAIN)]);
    let lens = lenses(&mut client)[0].take();
    assert_eq!(
        (&lens["command"]["title"], &lens["range"]["start"]["line"]),
        (&json!("Run program"), &json!(1))
    );
    let arguments = json!([{"uri": client.uri("main.cuf"), "terminal": true}]);
    let start = json!({"command": lens["command"]["command"], "arguments": arguments});
    let run = client.request("workspace/executeCommand", start.clone());
    let output = std::process::Command::new(run["program"].as_str().unwrap())
        .args(run["args"].as_array().unwrap().iter().map(|it| it.as_str().unwrap()))
        .current_dir(run["folder"].as_str().unwrap())
        .output();
    assert_eq!(output.unwrap().status.code(), Some(2));
    client.request(
        "workspace/executeCommand",
        json!({"command": "cuf.programEnded", "arguments": arguments}),
    );
    await_refusal(&mut client);

    client.edit("main.cuf", (0, 0), (0, 0), "!");
    let id = client.begin("workspace/executeCommand", start);
    assert!(client.response(id)["error"]["message"].as_str().unwrap().starts_with("save main.cuf"));
}

#[test]
fn the_server_runs_it_for_a_client_with_no_terminal() {
    let mut client = Client::start(&[("main.cuf", MAIN)]);
    let command = lenses(&mut client)[0]["command"].take();
    let report = client.request("workspace/executeCommand", command);
    assert!(report["text"].as_str().unwrap().contains("`cudaGraphLaunch` is not provided"));
    await_refusal(&mut client);
}

#[test]
fn an_untrusted_workspace_runs_none() {
    let settings = json!({"cuf": {"run": {"enabled": false}}});
    let mut client = Client::start_with(&[("main.cuf", MAIN)], json!({}), settings);
    assert_eq!(lenses(&mut client), json!([]));
    let command =
        json!({"command": "cuf.runProgram", "arguments": [{"uri": client.uri("main.cuf")}]});
    let id = client.begin("workspace/executeCommand", command);
    assert!(client.response(id)["error"]["message"].as_str().unwrap().contains("switched off"));
}
