//! C++ and Python documents, in which another server has the host's own code.

use serde_json::{Value, json};

use crate::client::Client;

const PYTHON: &str = "import pyopencl
source = ('kernel void fill(global int *data) { /* é */ int at = 0;\\n'
          '  data[at] = nosuch; }')
program.fill(queue)
";

const HIP: &str = "#include <hip/hip_runtime.h>
__global__ void k(int *a) { a[0] = 1; }
int main() { int n = 1; return n; }
";

fn start(has_cpp_server: bool) -> Client {
    let options = json!({"sharesHosts": true, "hasCppServer": has_cpp_server});
    let mut client = Client::start_with(&[("a.py", PYTHON), ("b.cpp", HIP)], json!({}), options);
    client.open_as("a.py", "python", PYTHON);
    client.open_as("b.cpp", "cpp", HIP);
    client
}

fn ask(client: &mut Client, method: &str, name: &str, at: (usize, usize)) -> Value {
    let mut params = client.place(name, at);
    params["newName"] = "renamed".into();
    client.request(&format!("textDocument/{method}"), params)
}

#[test]
fn a_string_has_the_features_of_a_file_at_its_true_places() {
    let mut client = start(true);
    assert_eq!(client.problems("a.py"), [("undeclared-name".to_owned(), 2)]);
    assert!(ask(&mut client, "hover", "a.py", (2, 14)).to_string().contains("int *data"));
    let found = ask(&mut client, "definition", "a.py", (2, 18));
    assert_eq!(found[0]["uri"], client.uri("a.py"));
    assert_eq!(found[0]["range"]["start"], json!({"line": 1, "character": 60}));
    assert!(ask(&mut client, "completion", "a.py", (2, 15)).to_string().contains("\"data\""));
    let edits = ask(&mut client, "rename", "a.py", (2, 14))["changes"][client.uri("a.py")].take();
    assert_eq!(edits[1]["range"]["start"], json!({"line": 2, "character": 13}), "{edits}");

    client.edit("a.py", (2, 24), (2, 30), "1");
    assert_eq!(client.problems("a.py"), []);
    let lens =
        client.request("textDocument/codeLens", client.document("a.py"))[1]["command"].take();
    assert!(client.request("workspace/executeCommand", lens)["ptx"].to_string().contains("fill"));

    let mut params = client.place("a.py", (1, 24));
    params["newName"] = "other".into();
    let refused = client.begin("textDocument/rename", params);
    assert!(client.response(refused)["error"].to_string().contains("a.py:4"));
}

#[test]
fn host_code_is_left_to_its_own_server() {
    let mut client = start(true);
    assert!(ask(&mut client, "completion", "a.py", (3, 3)).is_null());
    assert!(ask(&mut client, "hover", "b.cpp", (2, 31)).is_null());
    assert!(!ask(&mut client, "hover", "b.cpp", (1, 28)).is_null());
    let mut params = client.document("b.cpp");
    params["options"] = json!({"tabSize": 2, "insertSpaces": true});
    assert!(client.request("textDocument/formatting", params).is_null());
    assert!(!ask(&mut start(false), "hover", "b.cpp", (2, 31)).is_null());
}
