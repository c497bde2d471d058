//! How much of each array a routine of the BLAS uses.

use super::memory::reach;

/// What a call has said so far, from which the size of its next array follows.
#[derive(Default)]
pub struct Shapes {
    pub options: Vec<u8>,
    pub sizes: Vec<usize>,
    arrays: usize,
}

impl Shapes {
    /// How many elements the routine uses of the next array; none if its step is not allowed.
    pub fn elements(&mut self, stem: &str, parameter: char, step: i64) -> Option<usize> {
        let (position, sizes) = (self.arrays, &self.sizes[..]);
        self.arrays += 1;
        let turned =
            |option: usize, (a, b)| if self.options[option] == b'N' { (a, b) } else { (b, a) };
        if parameter != 'M' {
            let length = match (parameter, stem) {
                ('x', _) => sizes[0],
                (_, "gemv" | "gbmv") => {
                    <[usize; 2]>::from(turned(0, (sizes[1], sizes[0])))[position - 1]
                }
                _ => sizes[position],
            };
            return (step != 0 || sizes.len() + self.options.len() == 1)
                .then(|| reach(step.unsigned_abs() as usize, 1, length));
        }
        let (rows, columns) = match (stem, position, sizes) {
            ("gemm", 0, &[m, _, k]) => turned(0, (m, k)),
            ("gemm", 1, &[_, n, k]) => turned(1, (k, n)),
            ("gbmv", _, &[_, n, below, above]) => (below + above + 1, n),
            ("sbmv" | "hbmv" | "tbmv" | "tbsv", _, &[n, k]) => (k + 1, n),
            ("symm" | "hemm" | "trsm" | "trmm", 0, &[m, n]) => {
                if self.options[0] == b'L' {
                    (m, m)
                } else {
                    (n, n)
                }
            }
            ("syrk" | "herk", 0, &[n, k]) | ("syr2k" | "her2k", 0 | 1, &[n, k]) => {
                turned(1, (n, k))
            }
            ("syrk" | "herk" | "syr2k" | "her2k", ..) | (_, _, [_]) => (sizes[0], sizes[0]),
            _ => (sizes[0], sizes[1]),
        };
        usize::try_from(step)
            .ok()
            .filter(|&it| it >= rows.max(1))
            .map(|it| reach(it, rows, columns))
    }
}
