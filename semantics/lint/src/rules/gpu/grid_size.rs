use cuf_base::diagnostic::{Diagnostic, Edit, Fix, Severity, declare_rule};
use cuf_base::workspace::{Db, File, source};
use cuf_ir::analysis::coverage::Mapping;
use cuf_ir::flow::{Launch, Operator, Rounding, Term};

use super::elsewhere::takes_remainder_of;
use super::report::Traits;

declare_rule! {
    /// ## What it does
    /// Finds launches whose second parameter is a count divided by the first, where the first looks
    /// like the size of a block.
    ///
    /// ## Why is this bad?
    /// The grid comes first. Swapped, the launch works for small inputs, slowly, and fails once the
    /// number of blocks passes 1024.
    ///
    /// ## Example
    /// ```fortran
    /// call negate<<<256, (n + 255) / 256>>>(a_d, n)
    /// ```
    /// Use instead:
    /// ```fortran
    /// call negate<<<(n + 255) / 256, 256>>>(a_d, n)
    /// ```
    pub SWAPPED_GRID_AND_BLOCK: "swapped-grid-and-block", Warning
}

declare_rule! {
    /// ## What it does
    /// Finds grids that are a count divided by the block's size and rounded down, for a kernel that
    /// gives each thread one element. It is a hint if the count is unknown and the kernel has no
    /// guard, since such a kernel is meant for whole blocks.
    ///
    /// ## Why is this bad?
    /// The last elements get no thread, and are never computed.
    ///
    /// ## Example
    /// ```fortran
    /// call negate<<<n / 256, 256>>>(a_d, n)
    /// ```
    /// Use instead:
    /// ```fortran
    /// call negate<<<(n + 255) / 256, 256>>>(a_d, n)
    /// ```
    pub TRUNCATED_GRID: "truncated-grid", Warning
}

pub fn check_order(db: &dyn Db, launch: &Launch) -> Option<Diagnostic> {
    let (grid, block) = (&launch.shape.grid, &launch.shape.block);
    let divides_by_grid = |axis: usize| match block[axis].rounding() {
        Some(Rounding::Up { divisor, .. } | Rounding::Down { divisor, .. }) => {
            divisor.equals(&grid[axis])
        }
        None => false,
    };
    if !divides_by_grid(0) || grid.iter().any(|it| it.rounding().is_some()) {
        return None;
    }
    let [first, second] = [launch.grid_span, launch.block_span].map(|span| source(db, span));
    let total =
        |terms: &[Term; 3]| terms.iter().try_fold(1i64, |all, it| all.checked_mul(it.constant()?));
    let is_block_size = |terms| total(terms).is_some_and(|it| it % 32 == 0 && it <= 1024);
    let is_swapped = match (names_threads(first), names_threads(second)) {
        (Some(true), None | Some(false)) | (None, Some(false)) => true,
        (Some(false), Some(true)) => false,
        _ => is_block_size(grid) && !is_block_size(block),
    };
    is_swapped.then(|| {
        let message = "the grid and the block seem swapped: the second is a number of blocks, computed from the first";
        let edits = [Edit::new(launch.grid_span, second), Edit::new(launch.block_span, first)];
        Diagnostic::new(&SWAPPED_GRID_AND_BLOCK, launch.span, message)
            .help("give the grid first, then the block")
            .fix(Fix::suggested("Swap the grid and the block", edits))
    })
}

/// Whether a plain name speaks of the threads in a block, or of the blocks in a grid.
fn names_threads(written: &str) -> Option<bool> {
    let name = written.to_ascii_lowercase().replace('_', "");
    let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
    match name.chars().all(char::is_alphanumeric) {
        true if has(&["grid", "blocks"]) && !has(&["blocksize"]) => Some(false),
        true if has(&["thread", "tpb", "block"]) => Some(true),
        _ => None,
    }
}

pub fn check_rounding(
    db: &dyn Db,
    file: File,
    launch: &Launch,
    traits: &Traits,
) -> Option<Diagnostic> {
    (0..3).find_map(|axis| {
        let Rounding::Down { count, divisor } = launch.shape.grid[axis].rounding()? else { return None };
        let mapping = traits.mappings[axis];
        if mapping == Mapping::Other || !divisor.equals(&launch.shape.block[axis]) {
            return None;
        }
        let left_over = Term::binary(Operator::Remainder, count.clone(), divisor.clone());
        let (message, is_sure) = match left_over.constant() {
            _ if left_over.equals(&Term::Const(0)) => return None,
            Some(left) => (format!("{count} / {divisor} is rounded down, so the last {left} elements get no thread"), true),
            None => {
                let quotient = &launch.shape.grid[axis];
                let is_passed = |it: &&_| launch.shape.arguments.iter().any(|arg| arg.1.unknowns().contains(it));
                let is_sure = mapping == Mapping::Guarded && (count.unknowns().iter().any(is_passed) || launch.shape.arguments.is_empty());
                (format!("`{quotient}` is rounded down, so the last elements get no thread unless it divides exactly"), is_sure)
            }
        };
        let severity = if is_sure && !heeds_remainder(db, file, launch, &count) { Severity::Warning } else { Severity::Hint };
        let guard = if mapping == Mapping::Guarded { "" } else { ", and guard the kernel against the spare threads" };
        let diagnostic = Diagnostic::new(&TRUNCATED_GRID, launch.span, message).severity(severity);
        let diagnostic = diagnostic.help(format!("round the division up{guard}"));
        let is_simple = |it: &str| !it.is_empty() && it.chars().all(|c| c.is_alphanumeric() || "_%.".contains(c));
        Some(match source(db, launch.grid_span).split_once('/').map(|(a, b)| (a.trim(), b.trim())) {
            Some((count, size)) if is_simple(count) && is_simple(size) && mapping == Mapping::Guarded => {
                let edit = Edit::new(launch.grid_span, format!("({count} + {size} - 1) / {size}"));
                diagnostic.fix(Fix::suggested("Round the grid up", [edit]))
            }
            _ => diagnostic,
        })
    })
}

/// Whether the host may refuse a count that does not divide, or deal with what is left.
fn heeds_remainder(db: &dyn Db, file: File, launch: &Launch, count: &Term) -> bool {
    let mut names = count.unknowns().into_iter().map(|it| &it.name);
    launch.remainders.is_taken_here
        || names.any(|it| launch.remainders.shared.contains(it) && takes_remainder_of(db, file, it))
}
