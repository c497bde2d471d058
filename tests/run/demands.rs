//! A size of ours is one that the program would launch with.

use crate::guesses::{INDEX, works};
use crate::support::{Folder, findings, text};

/// Its kernel has no guard, and so needs whole blocks.
fn fortran(lines: &str) -> Folder {
    let source = format!(
        "module m\ncontains\nattributes(global) subroutine k(a, n)\ninteger, value :: n
        real :: a(n)\n{INDEX}\na(i) = 1\nend subroutine
        subroutine check_size(m)\nif (mod(m, 256) > 0) error stop\nend subroutine
        subroutine get(m)\nread *, m\nif (mod(m, 512) /= 0) call mpi_abort()\nend subroutine
        subroutine go(n)\nreal, device :: a(n)\ncall k<<<(n + 255) / 256, 256>>>(a, n)
        end subroutine\nend module\nuse m\n{lines}\nend"
    );
    Folder::with("k.cuf", &source)
}

fn hip(lines: &str) -> Folder {
    let source = format!(
        "__global__ void k(float *a) {{ a[blockIdx.x * blockDim.x + threadIdx.x] = 1; }}
        int main(int count, char **words) {{ int n = atoi(words[1]); float *a; {lines}
          hipMalloc(&a, n * sizeof(float)); k<<<(n + 255) / 256, 256>>>(a); }}"
    );
    Folder::with("k.hip", &source)
}

#[test]
fn a_fortran_host_keeps_sizes_from_its_kernel() {
    let hosts = [
        "read *, n; if (mod(n, 256) /= 0) stop; call go(n)",
        "read *, n; if (n < 3000 .or. .not. modulo(n, 256) == 0) stop; call go(n)",
        "read *, n; if (iand(n, n - 1) == 0) call go(n)",
        "read *, n; if (mod(n, 256) > 0) n = n + 256 - mod(n, 256); call go(n)",
        "read *, n; do while (mod(n, 256) /= 0); n = n + 1; end do; call go(n)",
        "read *, m0; n = 1; do while (n < max(m0, 256)); n = n * 2; end do; call go(n)",
        "read *, m0; n = 2**m0; call go(n)",
        "read *, n; call check_size(n); call go(n)",
        "call get(n); call go(n)",
    ];
    for lines in hosts {
        let report = works(&fortran(lines), "k.cuf");
        assert!(report["grid"][0].as_u64() > Some(1), "{}", text(&report["text"]));
    }
    let careless = [
        "read *, n; call go(n)",
        "read *, n; if (n < 1) stop; call go(n)",
        "read *, n; if (mod(n, 256) /= 0) print *, n; call go(n)",
        "read *, n; call go(n); if (mod(n, 256) /= 0) stop",
    ];
    for lines in careless {
        assert_eq!(findings(&fortran(lines).report("k.cuf")), [(7, "out-of-bounds")], "{lines}");
    }
}

#[test]
fn a_hip_host_does_too() {
    let hosts = [
        "assert(n % 256 == 0);",
        "if (n <= 0 || n % 256) { printf(\"no\"); return 1; }",
        "if (n & 255) exit(1);",
        "int least = n; n = 256; while (n < least) n *= 2;",
        "n = 1 << n;",
    ];
    hosts.into_iter().for_each(|lines| drop(works(&hip(lines), "k.hip")));
    for lines in ["", "assert(n > 0);", "if (n % 256) printf(\"odd\");"] {
        assert_eq!(findings(&hip(lines).report("k.hip")), [(1, "out-of-bounds")], "{lines}");
    }
}
