//! A launch of the kernel in the workspace, which lends its shape.

use cuf_base::workspace::{self, Db, File};
use cuf_ir::KernelInfo;
use cuf_ir::flow::{Shape, Term, Unknown};
use cuf_lint::launches;

pub struct Example {
    shape: Shape,
    pub block: [u32; 3],
    /// As `main.cuf:12`.
    pub place: String,
}

impl Example {
    /// One whose block is constant and possible, and if there is one, whose grid is constant too.
    pub fn find(db: &dyn Db, file: File, kernel: &KernelInfo) -> Option<Example> {
        let most = workspace::options(db, file).target.limits.threads_per_block;
        let examples =
            launches::of_kernel(db, file, &kernel.name).into_iter().filter_map(|launch| {
                let block = launch.shape.constant_block()?;
                (1..=most).contains(&crate::data::product(&block.map(u64::from))).then_some(())?;
                let file = db.file(launch.span.file);
                let line = workspace::line_index(db, file)
                    .line_col(workspace::absolute(db, launch.span).range.start())
                    .line;
                let place = format!("{}:{}", file.path(db).file_name()?.display(), line + 1);
                Some(Example { shape: launch.shape.clone(), block, place })
            });
        examples.min_by_key(|example| example.constant_grid().is_none())
    }

    pub fn constant_grid(&self) -> Option<[u32; 3]> {
        self.grid(&mut |_| None)
    }

    pub fn constant_arguments(&self) -> impl Iterator<Item = (&str, i64)> {
        self.shape
            .arguments
            .iter()
            .filter_map(|(name, term)| Some((name.as_str(), term.constant()?)))
    }

    /// The grid that the host code would compute, had it passed these arguments.
    pub fn grid_for(&self, value_of: impl Fn(&str) -> Option<i64>) -> Option<[u32; 3]> {
        if self.constant_grid().is_some() {
            return None;
        }
        self.grid(&mut |wanted| {
            let passes =
                |term: &Term| matches!(term, Term::Unknown(it) if it.number == wanted.number);
            value_of(&self.shape.arguments.iter().find(|(_, term)| passes(term))?.0)
        })
    }

    fn grid(&self, value: &mut dyn FnMut(&Unknown) -> Option<i64>) -> Option<[u32; 3]> {
        let extent = |term: &Term| u32::try_from(term.evaluate(value)?).ok().filter(|&it| it > 0);
        let [x, y, z] = self.shape.grid.each_ref().map(extent);
        Some([x?, y?, z?])
    }
}
