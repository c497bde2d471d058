//! Data that has a CUDA attribute only under macros that are not set.

use cuf_syntax::fortran::SyntaxKind;

use crate::fortran::{Sema, SymbolId, parse};

/// Whether a preprocessor branch that is not taken seems to put `variable` on the device. The code
/// is then being checked in its configuration for the CPU, where nothing runs on the device.
pub(crate) fn is_on_device_elsewhere(sema: &Sema<'_>, variable: SymbolId) -> bool {
    let name = sema.symbol(variable).name.as_str();
    let tree = parse(sema.db, sema.db.file(variable.unit.file)).root();
    let tokens = tree.descendants_with_tokens().filter_map(|it| it.into_token());
    tokens.filter(|it| it.kind() == SyntaxKind::INACTIVE).any(|branch| {
        let has = |wanted: &str| {
            let mut words = branch.text().split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            words.any(|word| word.eq_ignore_ascii_case(wanted))
        };
        ["device", "managed", "constant"].into_iter().any(has) && (has(name) || has("define"))
    })
}
