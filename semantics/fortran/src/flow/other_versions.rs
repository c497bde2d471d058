//! Signs that a build for a device runs other code than the one at hand.

use cuf_base::workspace::{Db, File, Project, project};

use super::{hidden, may_offload, vocabulary};
use crate::Name;
use crate::hir::{DirectiveFamily, UnitId};

/// Whether the lines of a unit that are off call something that its active ones do not.
pub fn has_hidden_call(db: &dyn Db, file: File, unit: UnitId) -> bool {
    hidden::in_unit(db, file, unit).iter().any(|it| it.has_own_call)
}

/// Whether another build may give `caller` a different procedure than the one in `home`: a line that
/// is off names it, or a file with directives does that is named alike, as `solver_gpu.f90` is.
pub fn may_have_device_version(db: &dyn Db, caller: File, home: File, name: Name) -> bool {
    hidden::mentions(db, caller, name)
        || twins(db, home).iter().any(|&it| vocabulary::has_word(db, it, name))
}

/// The files with directives whose names start as this one's does.
#[salsa::tracked(returns(deref))]
fn twins(db: &dyn Db, home: File) -> Vec<File> {
    let (own, all) = (stem(db, home), files_by_stem(db, project(db, home)));
    let alike = all[all.partition_point(|it| it.0 < own)..].iter();
    let others = alike.take_while(|it| it.0.starts_with(&own)).map(|it| it.1);
    let offloads = |file| DirectiveFamily::PARALLEL.into_iter().any(|it| may_offload(db, file, it));
    others.filter(|&it| it != home && offloads(it)).collect()
}

#[salsa::tracked(returns(deref))]
fn files_by_stem(db: &dyn Db, project: Project) -> Vec<(String, File)> {
    let mut files: Vec<_> = project.files(db).iter().map(|&it| (stem(db, it), it)).collect();
    files.sort_by(|a, b| a.0.cmp(&b.0));
    files
}

fn stem(db: &dyn Db, file: File) -> String {
    file.path(db).file_stem().unwrap_or_default().to_string_lossy().to_lowercase()
}
