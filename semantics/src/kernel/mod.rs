//! kernel

pub fn check(
    _db: &dyn crate::workspace::Db,
    _file: crate::workspace::File,
) -> Vec<crate::diagnostic::Diagnostic> {
    Vec::new()
}
