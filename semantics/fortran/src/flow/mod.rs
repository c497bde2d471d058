//! Fortran procedures as the graphs of [`cuf_ir::flow`], and their summaries.

mod arithmetic;
mod bounds;
mod calls;
mod context;
mod device;
mod expressions;
mod globals;
mod hidden;
mod kernel_loops;
mod other_versions;
mod settled;
mod statements;
mod terms;
mod traffic;
mod variables;
mod vocabulary;

use cuf_base::workspace::{Db, File, GpuMemory, scan};
use cuf_ir::flow::{
    Builder, Call, Callee, Callees, Key, Kind, Label, Launch, Procedure, Side, Summary, VariableId,
};
use cuf_syntax::lexical::holds_word;
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::context::context;
pub use self::expressions::spelling;
pub use self::globals::{files_naming, is_never_allocated, is_never_mapped, is_never_set};
use self::hidden::Hidden;
pub use self::kernel_loops::loop_shapes;
pub use self::other_versions::{has_hidden_call, may_have_device_version};
pub use self::traffic::{reader_of_empty_device, reader_of_empty_host};
use self::variables::{Part, Saved};
pub(crate) use self::vocabulary::scan_ahead;
use crate::hir::{
    ConstructKind, Decl, DirectiveFamily, DoControl, Intent, StmtKind, UnitId, UnitKind,
};
use crate::{Attrs, Body, Name, Sema, SymbolId, UnitRef, modules};

/// `None` for a unit with no statements.
pub fn procedure(body: Body<'_>) -> Option<Procedure> {
    (!body.unit.execution.is_empty()).then(|| Lowering::new(body, false).run())
}

/// Its launches, with all that is known of their arguments. This looks at other procedures too.
pub fn launches(body: Body<'_>) -> Vec<Launch> {
    let procedure = Lowering::new(body, true).run();
    let mut launches = procedure.launches();
    settled::apply(body.sema, &procedure, &mut launches);
    launches
}

/// Whether a variable that nothing declares may be a macro of the build.
pub fn may_be_macro(body: Body<'_>, spelling: &str) -> bool {
    let db = body.sema.db;
    body.lookup(Name::new(spelling), &[])
        .is_some_and(|it| body.symbol(it).has(Attrs::IMPLICIT_TYPE))
        && crate::build_flags::may_define(db, db.file(body.id.file), spelling)
}

pub fn has_launch(unit: &crate::hir::Unit) -> bool {
    unit.stmts.values().any(|it| matches!(it.kind, StmtKind::Call { launch: Some(_), .. }))
}

/// What a procedure's callers see of it. An edit that leaves this equal rechecks none of them.
#[tracing::instrument(skip_all)]
#[salsa::tracked(cycle_result = |_, _, _, _| None)]
fn flow_summary(db: &dyn Db, file: File, unit: UnitId) -> Option<Summary> {
    let sema = Sema::relative(db);
    let body = sema.body(sema.unit_ref(file, unit));
    let procedure = procedure(body).filter(|_| !has_entry(body))?;
    Some(procedure.summarize(&Workspace { db, file }, names_device(db, file)))
}

pub fn has_entry(body: Body<'_>) -> bool {
    let is_entry = |it: &Decl| matches!(it, Decl::Entry { .. });
    body.unit.stmts.values().any(|it| matches!(&it.kind, StmtKind::Decl(it) if is_entry(it)))
}

/// Whether a file may launch kernels or declare data on the device.
#[salsa::tracked(returns(copy))]
fn names_device(db: &dyn Db, file: File) -> bool {
    const WORDS: [&str; 5] = ["cudafor", "managed", "cuf", "attributes", "device"];
    file.path(db).extension().is_some_and(|it| it.eq_ignore_ascii_case("cuf"))
        || scan(db, file, |text| text.contains("<<<") || holds_word(text, &WORDS))
}

/// Whether a file may have directives of this family for a device.
#[salsa::tracked(returns(copy))]
pub fn may_offload(db: &dyn Db, file: File, family: DirectiveFamily) -> bool {
    scan(db, file, |text| {
        let marks = memchr::memchr_iter(b'$', text.as_bytes()).filter(|&it| it > 0);
        let mut families = marks.map(|it| DirectiveFamily::of(&text.as_bytes()[it - 1..]));
        family != DirectiveFamily::Compiler
            && families.any(|it| it == family)
            && (family == DirectiveFamily::OpenAcc || holds_word(text, &["target"]))
    })
}

/// The procedures that the calls of one file reach.
pub struct Workspace<'db> {
    pub db: &'db dyn Db,
    pub file: File,
}

impl Callees for Workspace<'_> {
    fn definition(&self, call: &Call) -> Option<Key> {
        match call.callee {
            Callee::Defined(key) => Some(key),
            Callee::External => {
                match modules::find_external(self.db, self.file, Name::new(&call.name))[..] {
                    [only] => Some(key_of(SymbolId::of_unit(only))),
                    _ => None,
                }
            }
            Callee::Library { .. } | Callee::Unknown => None,
        }
    }

    fn summary(&self, call: &Call) -> Option<&Summary> {
        let key = self.definition(call)?;
        flow_summary(self.db, self.db.file(key.file), UnitId(key.item)).as_ref()
    }

    fn is_beside(&self, call: &Call) -> bool {
        matches!(call.callee, Callee::Defined(key) if key.file == self.file.id(self.db))
    }

    fn declares_update(&self, call: &Call, position: u32) -> bool {
        let (sema, position) = (Sema::relative(self.db), position as usize);
        let intent = || match call.callee {
            Callee::Defined(key) => {
                sema.symbol((*sema.interface(symbol_of(key))?.dummies.get(position)?)?).intent
            }
            _ => {
                let headers = sema.headers(self.file, Name::new(&call.name));
                headers.first()?.dummies.get(position)?.as_ref()?.intent
            }
        };
        intent() == Some(Intent::InOut)
    }

    fn may_use_device(&self, call: &Call) -> bool {
        self.definition(call).is_some_and(|it| names_device(self.db, self.db.file(it.file)))
    }

    fn is_near(&self, call: &Call) -> bool {
        self.is_beside(call) || names_device(self.db, self.file) && self.may_use_device(call)
    }
}

fn key_of(id: SymbolId) -> Key {
    Key { file: id.unit.file, item: id.unit.id.0, index: id.index }
}

/// The symbol that a key of this front end stands for.
pub fn symbol_of(key: Key) -> SymbolId {
    SymbolId { unit: UnitRef { file: key.file, id: UnitId(key.item) }, index: key.index }
}

/// The statement that a directive's number stands for.
pub fn statement_of(number: u32) -> crate::hir::StmtId {
    la_arena::Idx::from_raw(number.into())
}

struct Lowering<'a> {
    body: Body<'a>,
    spans: &'a crate::hir::UnitSpans,
    b: Builder<(SymbolId, Part)>,
    /// Those of `b` that the unit's scope declares, by their places in it.
    own_variables: Vec<Option<VariableId>>,
    memory: GpuMemory,
    saved: Saved,
    /// The names that its internal procedures use.
    inner_names: FxHashSet<Name>,
    hidden: &'a [Hidden],
    labels: FxHashMap<u32, Label>,
    /// The constructs around the statement at hand, innermost last.
    exits: Vec<statements::Exits>,
    /// Only launches need the values of integers.
    follows_integers: bool,
    /// Its kernel loops are launches, in place of its calls.
    describes_loops: bool,
    /// Each statement begins with a [`Step::Mark`](cuf_ir::flow::Step::Mark).
    marks_statements: bool,
    names_device: bool,
    /// The value of the expression at hand may go unused.
    may_be_unused: bool,
    /// What the test at hand reads or asks about.
    mentioned: Vec<VariableId>,
}

impl<'a> Lowering<'a> {
    fn new(body: Body<'a>, follows_integers: bool) -> Lowering<'a> {
        let (db, space) = (body.sema.db, body.space());
        let (mut offloads, mut has_jumps) = (false, false);
        for stmt in body.unit.stmts.values() {
            has_jumps |= stmt.label.is_some();
            offloads |= match &stmt.kind {
                StmtKind::Directive(it) => {
                    it.is_offload()
                        || it.is_routine()
                        || it.family == DirectiveFamily::OpenAcc && it.has("loop")
                }
                StmtKind::Construct(it) => {
                    matches!(it.kind, ConstructKind::Do { control: DoControl::Concurrent(_), .. })
                }
                _ => false,
            };
        }
        let (kind, side) = match space {
            _ if space.is_kernel() => (Kind::Kernel, Side::Device),
            crate::Space::Device => (Kind::Device, Side::Device),
            crate::Space::HostDevice => (Kind::Device, Side::Unknown),
            _ => (
                if body.unit.kind == UnitKind::Program { Kind::Program } else { Kind::Host },
                if offloads { Side::Unknown } else { Side::Host },
            ),
        };
        let file = db.file(body.id.file);
        let mut lowering = Lowering {
            body,
            spans: body.spans(),
            b: Builder::new(body.spans().whole, kind, side),
            own_variables: vec![None; body.scope.symbols.len()],
            memory: body.sema.gpu_memory(file),
            saved: Saved::of(body),
            inner_names: hidden::inner_names(body),
            hidden: hidden::in_unit(db, file, body.id.id),
            labels: FxHashMap::default(),
            exits: Vec::new(),
            follows_integers,
            describes_loops: false,
            marks_statements: false,
            names_device: has_launch(body.unit)
                || body.unit.exprs.iter().any(|it| body.typed(it.0).cuda.is_some()),
            may_be_unused: false,
            mentioned: Vec::new(),
        };
        if has_jumps {
            lowering.find_labels();
        }
        lowering
    }

    fn run(mut self) -> Procedure {
        let body = self.body;
        self.b.reserve(body.unit.stmts.len(), body.unit.idents.len());
        if let Some(result) = body.procedure().and_then(|it| it.result) {
            self.variable(result);
        }
        self.hidden_code(None);
        self.block(&body.unit.execution);
        self.arrive(body.unit.end.label);
        if self.follows_integers {
            self.initial_values();
        }
        self.b.finish(body.unit.end.at.map_or(body.spans().header, |it| body.span(it)))
    }
}
