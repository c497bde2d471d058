//! cuBLAS's batched LU factorization, which the BLAS lacks. Its matrices are small.

use rustfft::num_complex::Complex64;

use super::actual::{Actual, read_real, write_integer, write_real};
use super::call::{Arguments, Failure};

/// `args` has the handle, the order, the matrices' addresses, their leading dimension, the pivots,
/// the statuses and the count. An element has `parts` reals of `size` bytes.
pub fn factor_batch(args: &Arguments, size: usize, parts: usize) -> Result<i64, Failure> {
    let (order, leading, count) = (args.count(1)?, args.count(3)?, args.count(6)?);
    let matrices = Actual::scalar(args.address(2, 8 * count)?, 8)
        .filter(|_| leading >= order)
        .ok_or(Failure::Absent)?;
    // With no array for them, there is no pivoting.
    let pivots = match args.address(4, 4 * order * count) {
        Err(Failure::Absent) => None,
        address => Some(address?),
    };
    let statuses = args.address(5, 4 * count)?;
    for batch in 0..count {
        let address = |row: usize, column: usize| {
            matrices.integer(batch) as usize + (column * leading + row) * size * parts
        };
        let get = |row, column| {
            let part = |index| {
                if index < parts {
                    read_real(address(row, column) + index * size, size)
                } else {
                    0.0
                }
            };
            Complex64::new(part(0), part(1))
        };
        let set = |row, column, value: Complex64| {
            (0..parts).for_each(|it| {
                write_real(address(row, column) + it * size, size, [value.re, value.im][it])
            });
        };
        let mut first_zero = None;
        for k in 0..order {
            let larger = |best: usize, row: usize| {
                if get(row, k).l1_norm() > get(best, k).l1_norm() { row } else { best }
            };
            let pivot = if pivots.is_some() { (k..order).fold(k, larger) } else { k };
            pivots
                .into_iter()
                .for_each(|it| write_integer(it + 4 * (batch * order + k), 4, pivot as i64 + 1));
            for column in 0..order {
                let (upper, lower) = (get(k, column), get(pivot, column));
                set(k, column, lower);
                set(pivot, column, upper);
            }
            if get(k, k) == Complex64::ZERO {
                first_zero.get_or_insert(k as i64 + 1);
                continue;
            }
            for row in k + 1..order {
                set(row, k, get(row, k) / get(k, k));
                (k + 1..order).for_each(|it| set(row, it, get(row, it) - get(row, k) * get(k, it)));
            }
        }
        write_integer(statuses + 4 * batch, 4, first_zero.unwrap_or(0));
    }
    Ok(0)
}
