//! One kernel launch on one device.
//!
//! `plan` turns a kernel's signature and the user's options into a [`launch::Launch`], which is
//! only bytes, and `trial` tries out what it chose. The [`cpu`] device or a vendor's `driver` runs it, and `report` words the result.

pub mod comment;
pub mod compile;
pub mod cpu;
mod data;
pub mod device;
mod driver;
pub mod launch;
pub mod observed;
mod options;
mod outputs;
mod plan;
pub mod ptx;
mod report;
mod rules;
mod run;
mod run_comment;
mod trial;

pub use data::repeat;
pub use driver::{WORKER_FLAG, serve};
pub use options::LaunchOptions;
pub use report::Report;
pub use run::{Request, run};
pub use run_comment::run_comment;

/// What a kernel prints beyond this is dropped, as a GPU drops what overflows its buffer.
const MAX_PRINTED_BYTES: usize = 1 << 20;

fn joined(items: impl IntoIterator<Item: ToString>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}

/// As `main.cuf:12`. An empty span at its start stands for a whole file.
fn place(db: &dyn cuf_base::workspace::Db, span: cuf_syntax::Span) -> String {
    let file = db.file(span.file);
    let name = file.path(db).file_name().unwrap_or_default().display();
    if span.range == Default::default() {
        return name.to_string();
    }
    let line = cuf_base::workspace::line_index(db, file).line_col(span.range.start()).line;
    format!("{name}:{}", line + 1)
}
