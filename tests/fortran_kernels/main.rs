//! What only CUDA Fortran has, run on the CPU device; and what must be refused.

mod builtins;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use cuf_base::fixture::Fixture;
use cuf_ir::{Module, Op};

fn test_file(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(name)
}

fn run_commented_launches(name: &str) {
    let file = test_file(name);
    let text = fs::read_to_string(&file).unwrap();
    let launches: Vec<_> = text
        .lines()
        .zip(2..)
        .filter_map(|(it, line)| Some((it.split_once("! run: ")?.1, line)))
        .collect();
    assert!(!launches.is_empty());
    for (launch, line) in launches {
        let (args, results) = launch.split_once(" => ").unwrap();
        let folder = tempfile::tempdir().unwrap();
        let output = Command::new(env!("CARGO_BIN_EXE_cuf-run"))
            .arg(&file)
            .args(format!("--isolated --device cpu --out . --line {line} {args}").split(' '))
            .current_dir(&folder)
            .output()
            .unwrap();
        let said = [output.stdout, output.stderr].concat();
        assert!(output.status.success(), "line {line}: {}", String::from_utf8_lossy(&said));
        for (array, values) in results.split(' ').map(|it| it.split_once('=').unwrap()) {
            let expected: Vec<f64> = values.split(',').map(|it| it.parse().unwrap()).collect();
            assert_eq!(
                numbers(&folder.path().join(format!("{array}.npy"))),
                expected,
                "`{array}` at line {line}"
            );
        }
    }
}

/// In numpy's order.
fn numbers(path: &Path) -> Vec<f64> {
    let open = || npyz::NpyFile::new(File::open(path).unwrap()).unwrap();
    let integers = || open().into_vec::<i32>().map(|it| it.into_iter().map(f64::from).collect());
    let logicals = || open().into_vec::<bool>().map(|it| it.into_iter().map(f64::from).collect());
    let values: Vec<f64> =
        open().into_vec().or_else(|_| integers()).or_else(|_| logicals()).unwrap();
    match (open().shape(), open().order()) {
        (&[rows, columns], npyz::Order::Fortran) => (0..rows * columns)
            .map(|it| values[(it / columns + it % columns * rows) as usize])
            .collect(),
        _ => values,
    }
}

#[test]
fn kernel_loops() {
    run_commented_launches("fortran_kernels/loops.cuf");
}

#[test]
fn warps_atomics_and_shared_memory() {
    run_commented_launches("fortran_kernels/warps.cuf");
}

#[test]
fn values_of_builtins() {
    run_commented_launches("fortran_kernels/builtins.cuf");
}

#[test]
fn storage_and_calls() {
    run_commented_launches("fortran_kernels/storage.cuf");
}

/// Lowers every kernel, and checks that the IR is well formed.
fn lower(text: &str) -> Module {
    let fixture = Fixture::new(&format!("!- /main.cuf\n{text}"));
    let file = fixture.file("/main.cuf");
    let module =
        cuf_lint::kernels::lower(&fixture.db, file, &cuf_lint::kernels::in_file(&fixture.db, file));
    for function in &module.functions {
        cuf_ir::verify(&module, function)
            .unwrap_or_else(|fault| panic!("{text}\n{}", fault.lines().next().unwrap()));
    }
    module
}

#[test]
fn what_would_give_wrong_answers_is_refused() {
    let kernel = |body| format!("attributes(global) subroutine k(a)\nreal a(9)\n{body}\nend");
    let nest =
        |body| format!("real, device :: a(9)\n!$cuf kernel do\ndo i = 1, 9\n{body}\nend do\nend");
    const ADD: &str = "\nattributes(device) subroutine add(x, s)\ns = s + x\nend";
    let typed = |body| {
        format!(
            "module m\ntype t\ninteger :: v = 1\ncontains\nprocedure, nopass :: unbound
            final :: on_host\nend type\ncontains
            attributes(global) subroutine k(a)\n{body}\nend subroutine
            attributes(device) subroutine unbound()\nend subroutine
            subroutine on_host(x)\ntype(t) :: x\nend subroutine\nend module"
        )
    };
    let cases = [
        (nest("if (a(i) > best) best = a(i) / 2"), "one iteration leaves for the next"),
        (nest("s = s + a(i); a(i) = s"), "one iteration leaves for the next"),
        (nest("if (a(i) > 0) exit"), "spread over threads"),
        (kernel("forall (i = 2:8) a(i:i + 1) = a(i - 1)"), "other iterations"),
        (kernel("equivalence (x, i)\ni = 1\na(1) = x"), "shares its storage"),
        (kernel("goto 1\ndo i = 1, 9\n1 a(i) = 0\nend do"), "jump into"),
        (kernel("external elsewhere\ncall elsewhere(a)"), "cannot be seen"),
        (
            nest("if (a(i) > 3) bad = 1").replace("end do", "end do\nprint *, bad"),
            "`bad`, which is no",
        ),
        (format!("subroutine h(bad)\n{}", nest("if (a(i) > 3) bad = 1")), "needed after the loop"),
        (nest("old = atomicadd(s, a(i))"), "`s`, which one iteration leaves"),
        (nest("call add(a(i), s)") + ADD, "`s`, which one iteration leaves"),
        (nest("associate (t => s)\nt = a(i) - t\nend associate"), "`s`, which one iteration"),
        (kernel("!$omp critical\na(1) = a(1) + 1\n!$omp end critical"), "`critical`"),
        (kernel("read *, a"), "the statement `read`"),
        (kernel("real, target, save :: t\nreal, pointer :: p => t\na = p"), "initial target"),
        (kernel("real, allocatable :: b(:)\nallocate (b(2), pinned=l)"), "`pinned=`"),
        (typed("class(t), pointer :: p\nselect type (p)\nend select"), "`select type`"),
        (typed("class(t), pointer :: p\ncall p%unbound()"), "depends on a dynamic type"),
        (typed("type(t) :: unused"), "`on_host`, which runs on the host"),
        (typed("type(t), intent(out) :: a"), "every thread reset"),
        (kernel("real(16) q\nq = 1\na(1) = q"), "real(16)"),
    ];
    for (text, reason) in cases {
        let module = lower(&text);
        let function = &module.functions[0];
        let refused = function
            .insts()
            .any(|it| matches!(&function[it].op, Op::Opaque(message) if message.contains(reason)));
        assert!(refused, "{text}\n{module}");
    }
}

fn instructions(module: &Module) -> impl Iterator<Item = &cuf_ir::Inst> {
    let function = &module.functions[0];
    function.insts().map(move |it| &function[it])
}

#[test]
fn a_volatile_statement_holds_for_a_variable_of_another_scope() {
    for body in ["volatile :: flag\nr = flag", "block\nvolatile flag\nr = flag\nend block"] {
        let module = lower(&format!(
            "module m\ninteger, device :: flag\ncontains
            attributes(global) subroutine k(r)\n{body}\nend subroutine\nend module"
        ));
        assert!(
            instructions(&module).any(|it| matches!(it.op, Op::Load(it) if it.volatile)),
            "{module}"
        );
    }
}

#[test]
fn a_launch_may_pass_a_section() {
    let kernel = "attributes(global) subroutine k(a)\nreal :: a(:, :)\na(2, 3) = 1\nend";
    let nest = "subroutine h(a)\nreal, device :: a(:, :)\n!$cuf kernel do\ndo i = 1, 2
        a(i, 3) = 1\nend do\nend";
    for text in [kernel, nest] {
        let module = lower(text);
        let function = &module.functions[0];
        let element = function.insts().find(|&it| matches!(function[it].op, Op::Element(_)));
        assert!(function.subscripts(element.unwrap()).all(|it| it.stride.is_some()), "{module}");
    }
}

#[test]
fn a_failed_allocation_says_why() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("k.cuf");
    let body = "real, allocatable :: a(:)\nallocate (a(2))\nallocate (a(3))";
    fs::write(&file, format!("attributes(global) subroutine k()\n{body}\nend")).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_cuf-run"));
    command.arg(file).args("--isolated --device cpu --grid 1 --block 1".split(' '));
    let output = command.output().unwrap();
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(!output.status.success() && said.contains("`a` is already allocated"), "{said}");
}

/// The GPU rules read kernels that have errors too.
#[test]
fn faulty_kernels_give_well_formed_ir() {
    let read = |name: &str| fs::read_to_string(test_file(name)).unwrap();
    let harness = read("tools_fortran_kernels/harness.F90");
    let mut samples = vec![read("fortran_kernels/loops.cuf"), read("fortran_kernels/warps.cuf")];
    for name in "aliasing allocation arithmetic arrays control derived edges elemental lifetime optional procedures".split(' ') {
        samples.push(
            read(&format!("tools_fortran_kernels/cases/{name}.F90")).replacen("#include", "!", 1),
        );
    }
    let rounds = std::env::var("ROUNDS").map_or(40, |it| it.parse().unwrap());
    for seed in 0..rounds {
        let mut random = fastrand::Rng::with_seed(seed);
        let sample = &samples[random.usize(..samples.len())];
        let mut words: Vec<&str> =
            sample.split_inclusive(|it: char| !it.is_alphanumeric()).collect();
        let length = |word: &str| word.trim_end_matches(|it: char| !it.is_alphanumeric()).len();
        let operands: Vec<usize> = (0..words.len())
            .filter(|&it| {
                matches!(length(words[it]), 1..=3)
                    && !["end", "do", "if", "P", "ALL", "out"]
                        .contains(&&words[it][..length(words[it])])
            })
            .collect();
        let changed: Vec<(usize, String)> = (0..random.usize(1..30))
            .map(|_| {
                let [to, from] = [(); 2].map(|()| operands[random.usize(..operands.len())]);
                (
                    to,
                    format!(
                        "{}{}",
                        &words[from][..length(words[from])],
                        &words[to][length(words[to])..]
                    ),
                )
            })
            .collect();
        changed.iter().for_each(|(index, word)| words[*index] = word);
        lower(&format!("{harness}{}", words.concat()));
    }
}
