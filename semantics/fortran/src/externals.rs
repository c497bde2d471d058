//! What a caller with no interface must agree with: the header of an external procedure.
//!
//! A header holds no positions, so only a change to it checks its callers again.

use cuf_base::workspace::{Db, File, options, text, with_source};
use cuf_syntax::fortran::{end_of_declarations, parse};
use cuf_syntax::{Language, Source, SourceForm};
use rustc_hash::FxHashSet;

use crate::hir::{CudaAttr, Expr, Ident, Intent, StmtId, StmtKind, Unit, UnitId, UnitKind};
use crate::summary::UnitSummary;
use crate::{
    ArrayForm, Attrs, Ignore, Name, Scope, Sema, Space, Spelling, Symbol, SymbolId, SymbolKind,
    Type, UnitRef, infer, lower, modules, queries,
};

#[derive(Debug, PartialEq)]
pub struct Header {
    pub unit: UnitRef,
    pub name: Name,
    pub space: Space,
    /// `None` is an alternate return.
    pub dummies: Vec<Option<Dummy>>,
    /// `None` for a subroutine.
    pub result: Option<Dummy>,
    /// Its declarations are not all known, or the linker knows it by another name.
    pub is_uncertain: bool,
    /// Its file has another header of this name, which a macro may choose.
    pub has_other_forms: bool,
    /// Directives may take a dummy for device data.
    pub has_offload_directives: bool,
}

#[derive(Debug, PartialEq)]
pub struct Dummy {
    pub spelling: Spelling,
    /// Unknown for a procedure, and for a type that the procedure defines for itself.
    pub ty: Type,
    pub form: Option<ArrayForm>,
    pub attrs: Attrs,
    pub intent: Option<Intent>,
    pub cuda: Option<CudaAttr>,
    pub ignore: Ignore,
}

impl<'db> Sema<'db> {
    /// The definitions to which a call of `name` in `from` may be linked, the likeliest first.
    pub fn headers(&self, from: File, name: Name) -> Vec<&'db Header> {
        let db = self.db;
        let found = modules::find_header(db, from, name).iter();
        found.filter_map(|it| header(db, db.file(it.file), name)).collect()
    }

    /// The definitions that a build may take in place of `nearest`. It surely takes one that is
    /// beside the caller, unless that belongs to another main program.
    pub fn rival_headers(&self, from: File, nearest: &Header) -> Vec<&'db Header> {
        const MAX_RIVALS: usize = 64;
        let (db, home) = (self.db, self.db.file(nearest.unit.file));
        let has_program =
            || queries::file_summary(db, home).values().any(|it| it.unit.kind == UnitKind::Program);
        if home == from || home.path(db).parent() == from.path(db).parent() && !has_program() {
            return Vec::new();
        }
        let files = modules::files_with_procedure(db, from, nearest.name);
        files.take(MAX_RIVALS).filter_map(|it| header(db, it, nearest.name)).collect()
    }

    /// Whether the procedure looks at this dummy, or with `None` whether it does anything at all.
    pub fn is_used(&self, header: &Header, dummy: Option<usize>) -> bool {
        let used = used_dummies(self.db, self.db.file(header.unit.file), header.unit.id);
        used.as_ref().is_some_and(|used| dummy.is_none_or(|at| used.get(at) != Some(&false)))
    }

    /// Whether it does nothing with this dummy but give it to MPI, which takes device data too.
    pub fn only_gives_to_mpi(&self, header: &Header, dummy: Spelling) -> bool {
        let unit = queries::unit_body(self.db, self.db.file(header.unit.file), header.unit.id);
        let (name, mut given) = (Name::new(dummy.as_str()), 0);
        for stmt in unit.stmts.values() {
            if let StmtKind::Call { call, .. } = stmt.kind
                && unit.root_name(call).is_some_and(|it| it.name.as_str().starts_with("mpi_"))
            {
                let is_dummy = |it| unit.root_name(it).is_some_and(|it| it.name == name);
                unit[call].for_each_child(|it| given += usize::from(is_dummy(it)));
            }
        }
        let is_dummy = |it: &&Expr| matches!(it, Expr::Name(it) if it.name == name);
        unit.contained.is_empty() && unit.exprs.values().filter(is_dummy).count() == given
    }

    /// The names of the project's procedures, of any sort, that are one slip away from `name`.
    pub fn procedures_near(&self, from: File, name: Name) -> &'db [Name] {
        modules::procedures_near(self.db, from, name)
    }

    /// Whether any other file of the project has this word, in whatever language or role.
    pub fn is_named_elsewhere(&self, from: File, name: Name) -> bool {
        modules::is_named_elsewhere(self.db, from, name)
    }
}

pub(crate) fn header(db: &dyn Db, file: File, name: Name) -> Option<&Header> {
    let headers = file_headers(db, file);
    let at = headers.binary_search_by_key(&name.as_str(), |it| it.name.as_str());
    at.ok().map(|at| &headers[at])
}

/// In order of name.
#[tracing::instrument(skip_all)]
#[salsa::tracked(returns(deref))]
fn file_headers(db: &dyn Db, file: File) -> Vec<Header> {
    if let Some(only) = from_declarations(db, file) {
        return vec![only];
    }
    let sema = Sema::new(db);
    let externals = queries::file_summary(db, file).iter().filter(|(_, it)| is_external(&it.unit));
    let mut headers: Vec<_> =
        externals.filter_map(|(&id, _)| Header::of(sema.scope(sema.unit_ref(file, id)))).collect();
    let repeated = modules::repeated_procedures(db, file);
    for header in &mut headers {
        header.has_other_forms = repeated.contains(&header.name);
    }
    headers.sort_by_key(|it| it.name.as_str());
    headers
}

/// `None` for a stub with no statements.
#[salsa::tracked]
fn used_dummies(db: &dyn Db, file: File, id: UnitId) -> Option<Vec<bool>> {
    let unit = queries::unit_body(db, file, id);
    let does_nothing =
        |&it: &StmtId| matches!(unit[it].kind, StmtKind::Return(None) | StmtKind::Continue);
    let named: FxHashSet<Name> = unit
        .exprs
        .values()
        .filter_map(|it| if let Expr::Name(it) = it { Some(it.name) } else { None })
        .collect();
    let is_used = |it: &Option<Ident>| {
        !unit.contained.is_empty() || it.is_none_or(|it| named.contains(&it.name))
    };
    (!unit.execution.iter().all(does_nothing))
        .then(|| unit.signature.dummies.iter().map(is_used).collect())
}

fn is_external(unit: &Unit) -> bool {
    unit.host.is_none() && matches!(unit.kind, UnitKind::Subroutine | UnitKind::Function)
}

/// Old libraries have one procedure in each file, whose statements need not even be parsed.
fn from_declarations(db: &dyn Db, file: File) -> Option<Header> {
    // The parse of a file in free form is likely to serve other queries too.
    let Language::Fortran(form @ SourceForm::Fixed) = options(db, file).language else {
        return None;
    };
    let text = text(db, file);
    let end = modules::holds_one_procedure(db, file).then(|| end_of_declarations(text, form))??;
    let text = format!("{}      end\n", &text[..end]).into();
    let tree = with_source(db, file, |source| parse(&Source { text, ..source }));
    let hir = tree.errors.is_empty().then(|| lower::lower(&tree, None).0)?;
    let (id, unit): (UnitId, _) = hir.units.iter().next().filter(|(_, it)| is_external(it))?;
    let (summary, sema) = (UnitSummary::new(&hir, unit), Sema::new(db));
    Header::of(&infer::build_scope_from(&sema, file, id, &summary))
}

impl Header {
    fn of(scope: &Scope) -> Option<Header> {
        let own = &scope.symbols[0];
        let SymbolKind::Procedure(procedure) = &own.kind else { return None };
        let dummy = |id: SymbolId| Dummy::of(&scope.symbols[id.position()], scope.id);
        Some(Header {
            unit: scope.id,
            name: own.name,
            space: procedure.space,
            dummies: procedure.dummies.iter().map(|it| it.map(dummy)).collect(),
            result: procedure.result.map(dummy),
            is_uncertain: procedure.is_uncertain || procedure.binding_label.is_some(),
            has_other_forms: false,
            has_offload_directives: scope.has_offload_directives,
        })
    }
}

impl Dummy {
    fn of(symbol: &Symbol, unit: UnitRef) -> Dummy {
        let is_own = matches!(symbol.ty, Type::Derived { def, .. } if def.unit == unit);
        Dummy {
            spelling: symbol.spelling,
            ty: if is_own || symbol.is_procedure() { Type::Unknown } else { symbol.ty },
            form: symbol.array_form(),
            attrs: symbol.attrs,
            intent: symbol.intent,
            cuda: symbol.cuda,
            ignore: symbol.ignore,
        }
    }
}
