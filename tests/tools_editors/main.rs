//! Drives headless Neovim, real VS Code and clang-format with the built server.

#[allow(dead_code)]
#[path = "../lsp/client.rs"]
mod client;

use std::env;
use std::path::Path;
use std::process::Command;

use serde_json::json;

fn built_commands() -> &'static Path {
    Path::new(env!("CARGO_BIN_EXE_cuf-ls")).parent().unwrap()
}

fn succeeds(command: &mut Command) {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success(), "{command:?} failed:\n{stdout}\n{stderr}");
}

#[test]
fn neovim() {
    let path = env::var_os("PATH").unwrap();
    let path =
        env::join_paths([built_commands().to_owned()].into_iter().chain(env::split_paths(&path)));
    let arguments = ["--clean", "--headless", "-l", "editors/nvim/test/run.lua"];
    succeeds(Command::new("nvim").args(arguments).env("PATH", path.unwrap()));
}

#[test]
fn vs_code() {
    let npm = |script: &str| {
        let mut command = Command::new("npm");
        command.args(["run", script, "--"]).current_dir("editors/vscode");
        command
    };
    succeeds(npm("package").arg(built_commands()));
    succeeds(&mut npm("test"));
}

#[test]
fn the_c_family_goes_to_clang_format() {
    let source = "__global__ void k() {}\nvoid f() { k<<<1,2>>>( ); }";
    let files = [("k.hip", source), (".clang-format", "BasedOnStyle: LLVM")];
    let mut editor = client::Client::start(&files);
    editor.open("k.hip");
    let mut params = editor.document("k.hip");
    params["options"] = json!({"tabSize": 8, "insertSpaces": true});
    let range = json!({"start": client::position((1, 0)), "end": client::position((1, 27))});
    assert_eq!(
        editor.request("textDocument/formatting", params),
        json!([{"range": range, "newText": "void f() { k<<<1, 2>>>(); }"}])
    );
}
