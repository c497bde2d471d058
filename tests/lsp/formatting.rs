//! Formatting of a document, a selection and a line that was just typed.

use serde_json::{Value, json};

use crate::client::{Client, position};

fn ask(client: &mut Client, method: &str, mut params: Value) -> Value {
    params["options"] = json!({"tabSize": 8, "insertSpaces": true});
    client.request(&format!("textDocument/{method}"), params)
}

/// Each edit's line and new text.
fn edits(answer: &Value) -> Vec<(u64, &str)> {
    let edits = answer.as_array().unwrap().iter();
    edits
        .map(|it| (it["range"]["start"]["line"].as_u64().unwrap(), it["newText"].as_str().unwrap()))
        .collect()
}

#[test]
fn formats_a_document_or_the_selected_lines() {
    let mut client = Client::start(&[("a.f90", "program p\nx=1\ny=2\nend\n")]);
    client.open("a.f90");
    let mut params = client.document("a.f90");
    let whole = ask(&mut client, "formatting", params.clone());
    assert_eq!(edits(&whole), [(1, "  x = "), (2, "  y = ")]);
    params["range"] = json!({"start": position((1, 2)), "end": position((2, 0))});
    assert_eq!(edits(&ask(&mut client, "rangeFormatting", params)), [(1, "  x = ")]);
}

#[test]
fn a_half_typed_file_has_only_its_last_line_tidied() {
    let mut client = Client::start(&[("a.f90", "program p\n  do i=1,n\n    x=1\n    \nend\n")]);
    client.open("a.f90");
    let mut params = client.place("a.f90", (3, 4));
    params["ch"] = "\n".into();
    assert_eq!(edits(&ask(&mut client, "onTypeFormatting", params)), [(2, " = ")]);
    let params = client.document("a.f90");
    assert_eq!(ask(&mut client, "formatting", params), Value::Null);
    let message = client.wait_for(|it| it["method"] == "window/showMessage");
    assert!(message["params"]["message"].as_str().unwrap().contains("line 2 has a syntax error"));
}
