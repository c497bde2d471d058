//! Offloaded regions give the results of gfortran's sequential run, under any launch.

use std::fmt::Write;
use std::process::Command;

use crate::{cuf_run, gfortran, here, read_array, run};

const ROWS: usize = 37;
const ELEMENTS: usize = ROWS * 5;

/// Multiples of a quarter, so that sums are exact in any order.
fn inputs() -> [(&'static str, Vec<f64>); 5] {
    let cycle = |count, step, period, first: f64, unit: f64| {
        (0..count).map(|it: usize| first + unit * (it * step % period) as f64).collect()
    };
    [
        ("a", cycle(ELEMENTS, 7, 23, -2.0, 0.25)),
        ("k", cycle(ROWS, 5, 9, 1.0, 1.0)),
        ("b", cycle(ELEMENTS, 3, 11, -1.0, 0.5)),
        ("m", vec![0.0; ROWS]),
        ("s", vec![1.5]),
    ]
}

fn listed(values: &[f64]) -> String {
    values.iter().map(f64::to_string).collect::<Vec<_>>().join(",")
}

#[test]
fn offloaded_regions() {
    let (case, folder) = (here().join("directives.F90"), tempfile::tempdir().unwrap());
    let (folder, ptx) = (folder.path(), || Command::new(env!("CARGO_BIN_EXE_cuf-ptx")));
    let listing = run(folder, ptx().arg(&case).args(["--isolated", "--list"]));
    let regions: Vec<Vec<&str>> = listing.lines().map(|it| it.split('\t').collect()).collect();
    assert_eq!(regions.len(), 31, "{listing}");
    run(folder, ptx().arg(&case).args(["--isolated", "-o", "all.ptx"]));
    run(folder, Command::new("ptxas").args(["--gpu-name", "sm_90", "-O0", "all.ptx"]));
    let code = std::fs::read_to_string(folder.join("all.ptx")).unwrap();

    let mut driver =
        "use regions\nreal(8) :: a(n*w), b(n*w), s(1)\ninteger :: k(n), m(n)\n".to_owned();
    for region in &regions {
        for (name, values) in inputs() {
            writeln!(driver, "{name} = [real(8) :: {}]", listed(&values)).unwrap();
        }
        let procedure = region[2].rsplit_once('_').unwrap().0;
        writeln!(driver, "call {procedure}(a, k, b, m, s(1))").unwrap();
        writeln!(driver, "print '(*(g0, 1x))', b, m, s").unwrap();
    }
    std::fs::write(folder.join("driver.f90"), driver + "end\n").unwrap();
    let printed = gfortran(folder, &[&case, &folder.join("driver.f90")], &[]);

    for (nth, (region, line)) in regions.iter().zip(printed.lines()).enumerate() {
        let mut expected = line.split_whitespace().map(|it| it.parse::<f64>().unwrap());
        let takes = |name: &str| {
            [",", "\n"].iter().any(|end| code.contains(&format!("{}_param_{name}{end}", region[2])))
        };
        let given = inputs().into_iter().filter(|it| takes(it.0));
        let given: Vec<_> =
            given.map(|(name, it)| format!("--arg={name}={}", listed(&it))).collect();
        let launch =
            [&[][..], &["--grid=2,2", "--block=48,2"], &["--grid=3", "--block=7"]][nth % 3];
        run(folder, cuf_run(&case).args(["--line", region[0]]).args(launch).args(given));
        for (name, before) in &inputs()[2..] {
            let file = folder.join(format!("{name}.npy"));
            let found = match *name {
                _ if !file.exists() => before.clone(),
                "m" => read_array::<i32>(&file).into_iter().map(f64::from).collect(),
                _ => read_array(&file),
            };
            let wanted: Vec<f64> = expected.by_ref().take(before.len()).collect();
            assert_eq!(found, wanted, "`{name}` of {}", region[2]);
            _ = std::fs::remove_file(file);
        }
    }
}
