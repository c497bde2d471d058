//! What the features need to ask of a language.

use cuf_base::workspace::{self, Db, File};
use cuf_fortran::{Name, Sema, SymbolId};
use cuf_syntax::preprocess::Preprocessed;
use cuf_syntax::{FileId, Span, TextRange};

use super::completion::Completion;
use super::index::{Definition, IndexBuilder};
use super::inlay::Hint;
use super::outline::Item;
use super::signature::CallSite;
use super::structure::FoldKind;
use super::{c, fortran};

/// A symbol as its language knows it. It is valid with the frontend that gave it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Handle {
    Fortran(SymbolId),
    /// The name that a `bind(c)` procedure has for the linker.
    BindingLabel(SymbolId),
    Intrinsic(Name),
    /// A Fortran procedure that is called, and declared nowhere.
    Undeclared(Name),
    C(cuf_c::hir::Symbol),
    /// An index into the preprocessor's definitions.
    Macro(usize),
}

/// The names in sight at one place.
pub(super) trait Scope {
    /// What a name means, and how deep the scope that supplies it is nested.
    fn lookup(&self, name: &str) -> Option<(Handle, usize)>;

    /// A component of the type of `base`.
    fn member(&self, base: Handle, name: &str) -> Option<Handle>;

    /// What may follow `statement`, which is masked and stops before the word being typed.
    fn completions(&self, statement: &str) -> Vec<Completion>;

    /// The innermost call of something known that is open at the end of a masked statement.
    fn call_at_end_of(&self, statement: &str) -> Option<CallSite>;

    /// What a designator such as `a%b` ends with.
    fn resolve(&self, names: &[&str]) -> Option<Handle> {
        let (first, members) = names.split_first()?;
        members.iter().try_fold(self.lookup(first)?.0, |base, name| self.member(base, name))
    }
}

/// What hover says of a symbol.
#[derive(Debug, Default)]
pub(super) struct Description {
    /// Its declaration, as source text.
    pub code: String,
    /// Sentences in Markdown.
    pub facts: Vec<String>,
    /// The statements whose doc comments may describe it, the likeliest first.
    pub statements: Vec<Span>,
}

/// One file with all that it includes.
pub(super) trait Frontend {
    fn preprocessed(&self) -> &Preprocessed;

    fn add_occurrences(&self, index: &mut IndexBuilder<'_>);

    /// Where the locals that nothing uses are declared.
    fn unused_locals(&self) -> Vec<Span>;

    fn define(&self, handle: Handle) -> Option<Definition>;

    /// False only if [`Frontend::define`] would give it another name, and cheaper than that.
    fn may_be_named(&self, _handle: Handle, _name: &str) -> bool {
        true
    }

    fn scope_at(&self, place: Span) -> Box<dyn Scope + '_>;

    fn is_keyword(&self, word: &str) -> bool;

    fn describe(&self, handle: Handle) -> Description;

    /// Why the generic call whose name is at `place` goes where it does, in Markdown.
    fn explain_choice(&self, _place: Span) -> Option<String> {
        None
    }

    /// What the word of a directive at `place` does, in Markdown, with the whole word.
    fn explain_keyword(&self, _place: Span) -> Option<(Span, String)> {
        None
    }

    /// What holds for a symbol only where `place` is, in Markdown.
    fn facts_at(&self, _handle: Handle, _place: Span) -> Vec<String> {
        Vec::new()
    }

    /// The words that a client's grammar cannot tell from names: those of directives.
    fn keywords(&self) -> Vec<Span> {
        Vec::new()
    }

    fn type_of(&self, handle: Handle) -> Option<Handle>;

    /// The specifics of a generic, the procedure of a binding, or this file's extensions of a type.
    fn implementations(&self, _handle: Handle) -> Vec<Handle> {
        Vec::new()
    }

    /// The declarations that stand in `file`, in any order. Their extents give the nesting.
    fn items(&self, file: FileId) -> Vec<Item>;

    fn hints(&self, visible: Span) -> Vec<Hint>;

    /// Ranges that end on the last line to hide.
    fn folds(&self, file: File) -> Vec<(TextRange, FoldKind)>;

    /// The ranges of the syntax nodes around a place, innermost first.
    fn enclosing_ranges(&self, place: Span) -> Vec<TextRange>;
}

pub(super) fn with_frontend<T>(db: &dyn Db, unit: File, ask: impl FnOnce(&dyn Frontend) -> T) -> T {
    if workspace::options(db, unit).language.is_fortran() {
        let sema = Sema::new(db);
        ask(&fortran::Fortran::new(&sema, unit))
    } else {
        ask(&c::C::new(db, unit))
    }
}

/// The file to analyse in order to see `file`: the first that really includes it, or else itself.
#[salsa::tracked(returns(copy))]
pub(super) fn unit_of(db: &dyn Db, file: File) -> File {
    let is_included_by = |unit: File| {
        with_frontend(db, unit, |it| {
            it.preprocessed().includes.iter().any(|include| include.file == Some(file.id(db)))
        })
    };
    workspace::units_of(db, file)
        .iter()
        .copied()
        .find(|&unit| unit == file || is_included_by(unit))
        .unwrap_or(file)
}
