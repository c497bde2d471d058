//! Equal kernels of the C family share one report, in whichever unit they stand.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, OnceLock};

use cuf_base::workspace::{Db, File, options, text_of};
use cuf_c::to_kernel::{Code, Reach, kernel_code, reach};
use cuf_ir::KernelKey;
use cuf_syntax::FileId;

use super::double_literal::DOUBLE_PRECISION_LITERAL;
use super::report::Report;
use super::uncoalesced::UNCOALESCED_ACCESS;
use crate::launches;
use crate::rules::is_selected;

/// The report of the first of some equal kernels, and the texts that its findings may quote.
struct First {
    report: Report,
    texts: Vec<(FileId, Arc<str>)>,
}

/// The two digests cover all that a report depends on, so what fills this never goes stale.
#[salsa::tracked(no_eq, lru = 4096)]
fn first_report(_db: &dyn Db, _code: u64, _circumstances: u64) -> OnceLock<First> {
    OnceLock::new()
}

/// Calls `analyze` unless an equal kernel has been analyzed.
pub(super) fn report(
    db: &dyn Db,
    file: File,
    key: KernelKey,
    analyze: impl Fn() -> Report,
) -> Report {
    if is_beyond_fault(db, file, key) {
        return Report::default();
    }
    let warp_size = crate::kernels::warp_size(db, file).unwrap_or_default();
    let Some(code) = kernel_code(db, file, key.item, warp_size) else { return analyze() };
    let mut own = None;
    let first = first_report(db, code.digest, circumstances(db, file, code)).get_or_init(|| {
        let mut report = own.insert(analyze()).clone();
        let spans = report.diagnostics.iter_mut().flat_map(|it| it.spans_mut());
        First { texts: spans.map(|it| (it.file, text_of(db, it.file).clone())).collect(), report }
    });
    // A report may point elsewhere too, as at a launch.
    let holds = |(id, text): &(FileId, Arc<str>)| {
        code.functions().any(|it| it.span.file == *id) && text_of(db, *id) == text
    };
    own.or_else(|| first.texts.iter().all(holds).then(|| first.report.clone()))
        .unwrap_or_else(analyze)
}

fn is_beyond_fault(db: &dyn Db, file: File, key: KernelKey) -> bool {
    match reach(db, file, key.item) {
        Reach::Images => true,
        Reach::Reads(name) => {
            let selection = &options(db, file).selection;
            ![&UNCOALESCED_ACCESS, &DOUBLE_PRECISION_LITERAL]
                .iter()
                .any(|it| is_selected(selection, it))
                && launches::shapes_of(db, file, key.item, name.clone()).is_empty()
        }
        Reach::Anything => false,
    }
}

/// What the rules read beside the kernel's code.
fn circumstances(db: &dyn Db, file: File, code: &Code) -> u64 {
    let (mut hasher, options) = (DefaultHasher::new(), options(db, file));
    (&options.gpu, options.warp_size).hash(&mut hasher);
    for rule in super::rules() {
        is_selected(&options.selection, rule).hash(&mut hasher);
    }
    for (launcher, shape) in
        launches::shapes_of(db, file, code.info.key.item, code.info.name.clone())
    {
        ((*launcher != file).then(|| launcher.path(db)), shape).hash(&mut hasher);
    }
    hasher.finish()
}
