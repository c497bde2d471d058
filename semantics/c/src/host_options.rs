//! What the host programs beside an OpenCL file show of the options that they build it with.

use cuf_base::diagnostic::{Diagnostic, Severity};
use cuf_base::workspace::{Db, File, project, source, text};
use memchr::memmem;
use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use crate::rules::{ADDRESS_SPACE, UNAVAILABLE_FEATURE, UNDECLARED_NAME};
use crate::{Dialect, dialect};

const HOST_ENDINGS: [&str; 6] = [".c", ".cc", ".cpp", ".h", ".hpp", ".py"];
const MAX_HOSTS: usize = 200;

#[derive(Default, PartialEq)]
struct Options {
    defines: FxHashSet<SmolStr>,
    has_later_version: bool,
}

#[salsa::tracked]
fn options_in(db: &dyn Db, host: File) -> Options {
    let text: &str = text(db, host);
    let after = |flag: &'static str| {
        memmem::find_iter(text.as_bytes(), flag).map(move |at| &text[at + flag.len()..])
    };
    let name = |rest: &str| {
        rest.trim_start_matches(' ')
            .split(|it: char| !it.is_alphanumeric() && it != '_')
            .next()
            .map(SmolStr::from)
    };
    Options {
        defines: after("\"-D").chain(after(" -D")).filter_map(name).collect(),
        has_later_version: after("-cl-std=CL").any(|it| it.starts_with(['2', '3'])),
    }
}

/// Makes hints of the errors that a host's options would take away. Their spans are absolute.
pub(crate) fn excuse(db: &dyn Db, file: File, found: &mut [Diagnostic]) {
    let is_default = dialect(db, file) == Dialect::default();
    let needs_version =
        |it: &Diagnostic| is_default && [&ADDRESS_SPACE, &UNAVAILABLE_FEATURE].contains(&it.rule);
    let mut errors = found
        .iter_mut()
        .filter(|it| {
            it.severity == Severity::Error && (*it.rule == UNDECLARED_NAME || needs_version(it))
        })
        .peekable();
    let Some(folder) = errors.peek().and(file.path(db).parent()) else { return };
    // In the kernel's folder, or in the one above.
    let paths =
        project(db, file).paths_named(db, |name| HOST_ENDINGS.iter().any(|it| name.ends_with(it)));
    let mut near: Vec<_> =
        paths.filter(|it| it.parent() == Some(folder) || it.parent() == folder.parent()).collect();
    near.sort_unstable();
    let hosts: Vec<_> =
        near.into_iter().take(MAX_HOSTS).map(|it| options_in(db, db.file_at(it))).collect();
    for error in errors {
        if !needs_version(error) {
            if hosts.iter().any(|it| it.defines.contains(source(db, error.span))) {
                error.severity = Severity::Hint;
            }
        } else if hosts.iter().any(|it| it.has_later_version) {
            error.severity = Severity::Hint;
            error.message += "; its host asks for a later OpenCL C than 1.2, so set `--cl-std`";
        }
    }
}
