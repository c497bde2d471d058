//! Turns the remedy of a finding into edits.

mod assists;
mod attributes;
mod columns;
pub(crate) mod lines;
mod names;
mod prefixes;

use cuf_base::diagnostic::{Diagnostic, Severity};

pub use self::assists::{Assist, assists};
pub use self::columns::fit_columns;
pub use self::lines::{for_cuda_only, has_conditional_lines, is_behind_sentinel};
pub use self::prefixes::device_prefixes;
use super::Body;
use super::finding::Remedy;
use crate::inactive::is_on_device_elsewhere;

pub(super) fn attach(body: &Body, remedy: Remedy, mut diagnostic: Diagnostic) -> Diagnostic {
    match remedy {
        Remedy::Respell(ident, spelling) => {
            diagnostic.fixes.extend(names::respell(body, ident, spelling));
        }
        Remedy::Use(ident) => names::offer_modules(body, ident, &mut diagnostic),
        Remedy::Configure(variable) if is_on_device_elsewhere(body.sema, variable) => {
            let help = "an `#if` branch that is not taken puts it on the device; give the build's macros with `-D`";
            diagnostic = diagnostic.severity(Severity::Hint).help(help);
        }
        Remedy::Configure(_) => {}
        Remedy::Import(ident) => diagnostic.fixes.extend(names::import(body, ident)),
        Remedy::AddAttribute { symbol, attribute } => {
            diagnostic.fixes.extend(attributes::add(body, symbol, attribute));
        }
    }
    diagnostic
}
