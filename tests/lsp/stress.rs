//! Every request, at many places of broken files, while edits arrive.

use std::process::Command;

use serde_json::{Value, json};

use crate::MAIN;
use crate::client::{Client, position};

const FORTRAN: &str = "#define TWICE(x) (2 * (x))
module kernels
  use cudafor, only: dim3
  !> A cell, é.
  type cell
    real :: mass(3) = 0
  contains
    procedure :: total
  end type
  interface sized
    module procedure total
  end interface
contains
  real function total(self)
    class(cell), intent(in) :: self
    total = sum(self%mass, dim=1) + &
      len('a!b')
  end function total
  attributes(global) subroutine scale(a, n)
    integer, value :: n
    real :: a(n)
    real, shared :: tile(32)
#ifdef _CUDA
    associate (i => threadIdx%x)
      tile(i) = TWICE(a(i))
      call syncthreads()
      if (i <= n) a(i) = tile(33 - i)
    end associate
#else
    a = 0
#endif
  end subroutine
end module
";

const FIXED: &str = "C     A comment
      SUBROUTINE S(A, N)
      REAL, DEVICE :: A(N)
!$CUF KERNEL DO <<<*, *>>>
      DO 10 I = 1, N
        A(I) = MAX(A(I),
     &    1.0)
   10 CONTINUE
      END
";

const OPENCL: &str = "#include \"cell.h\"
/* Scales é. */
kernel void scale(global cell *a, int n) {
  local float4 tile[32];
  int i = get_local_id(0);
  tile[i].xy = TWICE(a[i].mass.lo);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (i < n) a[i].mass = fmax(tile[31 - i], 0.0f);
}
";

const HIP: &str = "namespace n { struct s { int v; __device__ int get() { return v; } }; }
template <int N> __global__ void k(n::s *p) { p->v = p[threadIdx.x].get() + N; }
extern \"C\" void go(n::s *p) { k<4><<<dim3(1), 32>>>(p); }
";

const HEADER: &str = "#define TWICE(x) (2 * (x))\ntypedef struct { float4 mass; } cell;\n";

const FILES: &[(&str, &str)] = &[
    ("kernels.cuf", FORTRAN),
    ("main.cuf", MAIN),
    ("loop.f", FIXED),
    ("k.cl", OPENCL),
    ("cell.h", HEADER),
    ("k.hip", HIP),
];

const REQUESTS: &str = "definition declaration typeDefinition implementation references documentHighlight prepareRename \
    rename documentSymbol prepareCallHierarchy hover completion signatureHelp semanticTokens/full semanticTokens/range \
    inlayHint foldingRange selectionRange documentLink codeLens codeAction diagnostic";

const SCRAPS: &[&str] = &[
    "", "", "", "(", ")", "%", ".", "<<<", "&\n", "\n", "'", "\"", "{", "}", "é", "#if 0\n", "/*",
    "end\n", ", ", "x",
];

#[test]
fn broken_files_get_answers_and_then_the_diagnostics_of_a_fresh_check() {
    let mut random = fastrand::Rng::with_seed(5);
    let mut client = Client::start(FILES);
    let mut texts: Vec<Vec<char>> = FILES.iter().map(|(_, text)| text.chars().collect()).collect();
    FILES.iter().for_each(|(name, _)| client.open(name));
    let mut pending = Vec::new();
    for round in 0..60 {
        let which = random.usize(..FILES.len());
        let (name, text) = (FILES[which].0, &mut texts[which]);
        let start = random.usize(..=text.len());
        let (end, scrap) =
            ((start + random.usize(..6)).min(text.len()), random.choice(SCRAPS).unwrap());
        client.edit(name, place(text, start), place(text, end), scrap);
        text.splice(start..end, scrap.chars());
        for at in [start, random.usize(..=text.len())] {
            pending.extend(ask_everything(&mut client, name, place(text, at)));
        }
        // In the other rounds the next edit overtakes the requests.
        for id in pending.extract_if(.., |_| round % 3 != 0) {
            let response = client.response(id);
            let (overtaken, refused) = (-32801, -32803);
            assert!(
                response["error"].is_null()
                    || [overtaken, refused].iter().any(|&it| response["error"]["code"] == it),
                "round {round}: {response}"
            );
        }
    }

    for ((name, _), text) in FILES.iter().zip(&texts) {
        client.write(name, &text.iter().collect::<String>());
    }
    let output = Command::new(env!("CARGO_BIN_EXE_cuf-check"))
        .arg("--output-format=json")
        .current_dir(client.path(""))
        .output()
        .unwrap();
    let fresh: Vec<Value> = serde_json::from_slice(&output.stdout).unwrap();
    assert!(
        !fresh.is_empty() && fresh.iter().all(|it| it["code"] != "internal-error"),
        "{fresh:?}"
    );
    for (name, _) in FILES {
        let of_file = fresh.iter().filter(|it| it["file"] == *name);
        let expected: Vec<_> = of_file
            .map(|it| json!([it["line"], it["column"], it["code"], it["message"]]))
            .collect();
        let version = client.edit(name, (0, 0), (0, 0), "");
        let pushed = client.wait_for(|it| it["params"]["version"] == version);
        let from_one = |it: &Value, unit: &str| it["range"]["start"][unit].as_u64().unwrap() + 1;
        let found = pushed["params"]["diagnostics"].as_array().unwrap().iter();
        let found: Vec<_> = found
            .map(|it| {
                json!([from_one(it, "line"), from_one(it, "character"), it["code"], it["message"]])
            })
            .collect();
        assert_eq!(found, expected, "{name}");
    }
}

fn place(text: &[char], offset: usize) -> (usize, usize) {
    let lines: Vec<_> = text[..offset].split(|&c| c == '\n').collect();
    (lines.len() - 1, lines[lines.len() - 1].len())
}

/// One object holds the parameters of every request.
fn ask_everything(client: &mut Client, name: &str, at: (usize, usize)) -> Vec<i64> {
    let (uri, range) =
        (client.uri(name), json!({"start": position((at.0, 0)), "end": position((at.0 + 3, 0))}));
    let params = json!({
        "textDocument": {"uri": uri}, "position": position(at), "positions": [position(at)], "range": range,
        "context": {"includeDeclaration": true, "diagnostics": [], "triggerKind": 1, "isRetrigger": false},
        "newName": "fresh", "query": "s", "command": "cuf.showPtx", "arguments": [{"uri": uri, "line": at.0}],
        "item": {"name": "", "kind": 12, "uri": uri, "range": range, "selectionRange": {"start": position(at), "end": position(at)}},
    });
    let others = [
        "callHierarchy/incomingCalls",
        "callHierarchy/outgoingCalls",
        "workspace/symbol",
        "workspace/executeCommand",
    ];
    let methods = REQUESTS
        .split_whitespace()
        .map(|it| format!("textDocument/{it}"))
        .chain(others.map(str::to_owned));
    methods.map(|method| client.begin(&method, params.clone())).collect()
}
