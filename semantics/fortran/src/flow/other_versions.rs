//! Signs that a build for a device runs other code than the one at hand.

use cuf_base::workspace::{Db, File, project};

use super::{hidden, may_offload, vocabulary};
use crate::hir::{DirectiveFamily, UnitId};
use crate::{Name, name};

/// Whether the lines of a unit that are off call something.
pub fn has_hidden_call(db: &dyn Db, file: File, unit: UnitId) -> bool {
    hidden::in_unit(db, file, unit).iter().any(|it| it.names.contains(&name!("call")))
}

/// Whether another build may give `caller` a different procedure than the one in `home`: a line that
/// is off names it, or a file with directives does that is named alike, as `solver_gpu.f90` is.
#[salsa::tracked(returns(copy))]
pub fn may_have_device_version(db: &dyn Db, caller: File, home: File, name: Name) -> bool {
    let stem = |file: File| file.path(db).file_stem().map(|it| it.to_string_lossy().to_lowercase());
    let own = stem(home).unwrap_or_default();
    let is_twin = |file: File| {
        file != home
            && stem(file).is_some_and(|it| it.starts_with(&own))
            && DirectiveFamily::PARALLEL.into_iter().any(|it| may_offload(db, file, it))
    };
    hidden::mentions(db, caller, name)
        || vocabulary::mentioners(db, project(db, home), name).iter().any(|&it| is_twin(it))
}
