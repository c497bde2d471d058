//! The life cycle, positions, URIs and bad messages.

use serde_json::{Value, json};

use crate::PROJECT;
use crate::client::Client;

#[test]
fn exit_ends_the_process_with_the_status_that_the_protocol_asks() {
    let mut client = Client::start(&[]);
    assert_eq!(client.request("shutdown", Value::Null), Value::Null);
    assert_eq!(client.exit().code(), Some(0));
    assert_eq!(Client::start(&[]).exit().code(), Some(1));
}

#[test]
fn bad_messages_get_errors_and_the_server_goes_on() {
    let mut client = Client::spawn(PROJECT);
    let early = client.begin("workspace/symbol", json!({"query": ""}));
    assert_eq!(client.response(early)["error"]["code"], -32002);
    client.request("initialize", json!({"rootUri": client.uri(""), "capabilities": {}}));
    client.notify("initialized", Value::Null);

    for (body, code) in [("{not json", -32700), ("[1, 2]", -32600), ("", -32700)] {
        client.send_body(body);
        assert_eq!(client.wait_for(|it| it["error"].is_object())["error"]["code"], code);
    }
    for (method, code) in [("no/such", -32601), ("$/such", -32601), ("textDocument/hover", -32602)]
    {
        let id = client.begin(method, json!({"wrong": 1}));
        assert_eq!(client.response(id)["error"]["code"], code);
    }
    client.edit("never-opened.cuf", (0, 0), (0, 0), "x");
    client.notify("$/cancelRequest", json!({"id": 99}));
    assert_eq!(
        client.request("textDocument/hover", client.place("no-such.cuf", (5, 5))),
        Value::Null
    );
    assert_eq!(client.request("workspace/symbol", json!({"query": "scale"}))[0]["name"], "scale");
}

#[test]
fn columns_count_in_the_agreed_encoding() {
    let text = "\u{feff}implicit none; print *, 'é𝛼', x\r\nend\r\n";
    let before = &text[..text.find('x').unwrap()];
    for (encoding, column) in [("utf-16", before.encode_utf16().count()), ("utf-8", before.len())] {
        let mut client = Client::start_with(
            &[("a.cuf", text)],
            json!({"general": {"positionEncodings": [encoding]}}),
            Value::Null,
        );
        assert_eq!(client.capabilities["positionEncoding"], encoding);
        client.open("a.cuf");
        assert_eq!(
            client.diagnostics("a.cuf")[0]["range"]["start"],
            json!({"line": 0, "character": column})
        );
        client.edit("a.cuf", (0, column), (0, column + 1), "1");
        assert_eq!(client.problems("a.cuf"), []);
    }
}

#[test]
fn a_uri_comes_back_as_the_client_spelt_it() {
    let mut client = Client::start(&[]);
    let uri = "file:///c%3A/My%20Code/a.cuf";
    let document = json!({"uri": uri, "languageId": "fortran", "version": 1, "text": "real :: x\nx = 1\nend\n"});
    client.notify("textDocument/didOpen", json!({"textDocument": document}));
    client.wait_for(|it| {
        it["method"] == "textDocument/publishDiagnostics" && it["params"]["uri"] == uri
    });
    let place = json!({"textDocument": {"uri": uri}, "position": {"line": 1, "character": 0}});
    assert_eq!(client.request("textDocument/definition", place)[0]["uri"], uri);
}

#[test]
fn a_bundled_definition_is_a_file_that_can_be_opened() {
    let mut client = Client::start(PROJECT);
    let found = client.request("textDocument/definition", client.place("kernels.cuf", (6, 42)));
    let path =
        lsp_types::Url::parse(found[0]["uri"].as_str().unwrap()).unwrap().to_file_path().unwrap();
    let line = found[0]["range"]["start"]["line"].as_u64().unwrap() as usize;
    assert!(
        std::fs::read_to_string(&path).unwrap().lines().nth(line).unwrap().contains("threadIdx")
    );
    let inside =
        json!({"textDocument": {"uri": found[0]["uri"]}, "position": found[0]["range"]["start"]});
    assert!(client.request("textDocument/hover", inside).is_object());
    client.exit();
    assert!(!path.exists());
}

#[test]
fn indexing_shows_progress() {
    let mut client =
        Client::start_with(PROJECT, json!({"window": {"workDoneProgress": true}}), Value::Null);
    let steps = [(); 3].map(|()| {
        client.wait_for(|it| it["method"] == "$/progress")["params"]["value"]["kind"].take()
    });
    assert_eq!(steps, ["begin", "report", "end"]);
}
