//! The functions of the C family as the graphs of [`cuf_ir::flow`], and their summaries.

mod calls;
mod counts;
mod demands;
mod events;
mod expressions;
mod operands;
mod statements;
mod terms;
mod variables;

use std::sync::Arc;

use cuf_base::workspace::{Db, File, absolute, source};
use cuf_ir::flow::{
    self, Builder, Call, Callee, Callees, Key, Kind, Label, Launch, Procedure, Side, Step, Summary,
    Traits,
};
use cuf_syntax::{FileId, Span};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use self::variables::Part;
use crate::hir::{self, Execution, Genericity, LabelId, Program, StmtId, Storage, VariableId};
use crate::host;
use crate::unit::{Typed, typed_bodies};

/// A header's graphs are shared by its includers, so their keys name no file.
const ANY_FILE: FileId = FileId(0);

struct Graph {
    procedure: Procedure,
    /// It runs on the host, launches, or declares a variable with no value.
    can_go_wrong: bool,
    /// It has a value to be unset, stale or given twice. Many instances only pass on their arguments.
    has_data: bool,
    host: Option<Arc<host::Function>>,
}

type Graphs = IndexMap<u32, Arc<Graph>, FxBuildHasher>;

/// The functions of a file and of what it includes that the rules could fault. Of a kernel
/// template's instances, the first stands for all.
pub fn procedures(db: &dyn Db, file: File) -> impl Iterator<Item = Procedure> {
    let suspects = graphs(db, file).values().filter(|it| it.can_go_wrong && it.has_data);
    suspects.map(move |it| in_unit(db, file, &it.procedure))
}

/// The launches of a file and of what it includes, in source order.
pub fn launches(db: &dyn Db, file: File) -> Vec<Launch> {
    let suspects = graphs(db, file).values().filter(|it| it.can_go_wrong);
    let mut all: Vec<Launch> = suspects.flat_map(|it| it.procedure.launches()).collect();
    all.iter_mut().for_each(|it| it.kernel.file = file.id(db));
    all
}

/// What the host functions of a file, and of what it includes, do with pointers and handles.
pub(crate) fn host_functions(db: &dyn Db, file: File) -> impl Iterator<Item = &host::Function> {
    graphs(db, file).values().filter_map(|it| it.host.as_deref())
}

/// Leaves out the [sound](is_sound) layers.
#[tracing::instrument(skip_all)]
#[salsa::tracked(no_eq, lru = 4)]
fn graphs(db: &dyn Db, file: File) -> Graphs {
    let (bodies, mut templates) = (typed_bodies(db, file), FxHashSet::default());
    let instances = bodies.kernels.values().filter(|it| {
        matches!(it.head().genericity, Genericity::Instance { .. })
            && templates.insert(it.head().name.span)
    });
    let layers = bodies.layers.iter().cloned().chain(instances.map(|it| it.body(db).typed));
    let (mut all, layers) = (Graphs::default(), layers.filter(|it| !is_sound(it.program())));
    layers.for_each(|it| all.extend(in_layer(db, &it).iter().map(|it| (*it.0, it.1.clone()))));
    all
}

/// OpenCL has no host code, so only a variable with no initializer can go wrong.
fn is_sound(program: &Program) -> bool {
    let may_be_unset =
        |it: &hir::Variable| it.storage == Storage::Automatic && it.initializer.is_none();
    program.dialect.is_opencl() && !program.variables.values().any(may_be_unset)
}

/// The place of each function of the sound layers among all layers.
#[salsa::tracked(no_eq)]
fn sound_functions(db: &dyn Db, file: File) -> FxHashMap<u32, usize> {
    let layers = crate::layers(db, file).enumerate().filter(|it| is_sound(it.1));
    let items = layers.flat_map(|(place, program)| {
        let defined = program.functions.values().filter(|it| it.body.is_some());
        defined.map(move |it| (it.identity.item(), place))
    });
    items.collect()
}

pub(crate) fn keep_last_unit_only(db: &mut dyn Db) {
    graphs::set_lru_capacity(db, 1);
}

fn in_layer(db: &dyn Db, typed: &Typed) -> Arc<Graphs> {
    typed.derive(0, || {
        let program = typed.program();
        let defined = program.functions.values().filter(|it| it.body.is_some());
        defined.map(|it| (it.identity.item(), Arc::new(Lowering::run(db, program, it)))).collect()
    })
}

/// Another build may set what the function's inactive branches name.
fn in_unit(db: &dyn Db, file: File, procedure: &Procedure) -> Procedure {
    let (mut procedure, inactive) = (procedure.clone(), inactive(db, file));
    if inactive.is_empty() {
        return procedure;
    }
    let around = absolute(db, procedure.span);
    let first = inactive
        .partition_point(|it| (it.file, it.range.start()) < (around.file, around.range.start()));
    let inside = inactive[first..].iter().take_while(|&&it| around.contains(it));
    let words =
        inside.flat_map(|&it| source(db, it).split(|c: char| !c.is_alphanumeric() && c != '_'));
    let words: FxHashSet<&str> = words.collect();
    for variable in procedure.variables.iter_mut().filter(|it| words.contains(&*it.name)) {
        variable.traits |= Traits::ALIASED;
    }
    procedure
}

#[salsa::tracked(returns(deref))]
fn inactive(db: &dyn Db, file: File) -> Vec<Span> {
    let mut spans = crate::preprocessed(db, file).inactive.clone();
    spans.sort_by_key(|it| (it.file, it.range.start()));
    spans
}

#[tracing::instrument(skip_all)]
#[salsa::tracked(cycle_result = |_, _, _, _| None)]
fn flow_summary(db: &dyn Db, file: File, item: u32) -> Option<Summary> {
    let graph = graphs(db, file).get(&item).cloned().or_else(|| {
        let bodies = typed_bodies(db, file);
        let layer = match sound_functions(db, file).get(&item) {
            Some(&place) => bodies.layers[place].clone(),
            None => bodies.kernels.get(&item)?.body(db).typed,
        };
        in_layer(db, &layer).get(&item).cloned()
    })?;
    Some(in_unit(db, file, &graph.procedure).summarize(&Workspace { db, file }, true))
}

/// The functions that the calls of one file reach.
pub struct Workspace<'db> {
    pub db: &'db dyn Db,
    pub file: File,
}

impl Callees for Workspace<'_> {
    fn definition(&self, call: &Call) -> Option<Key> {
        if let Callee::Defined(key) = call.callee {
            Some(Key { file: self.file.id(self.db), ..key })
        } else {
            None
        }
    }

    fn summary(&self, call: &Call) -> Option<&Summary> {
        flow_summary(self.db, self.file, self.definition(call)?.item).as_ref()
    }

    fn is_beside(&self, _: &Call) -> bool {
        true
    }

    fn may_use_device(&self, _: &Call) -> bool {
        true
    }

    fn is_near(&self, _: &Call) -> bool {
        true
    }
}

fn has_data(procedure: &Procedure) -> bool {
    let makes_data =
        |it: &Step| matches!(it, Step::Declare(_) | Step::Allocate { .. } | Step::Copy(_));
    let repeats = |call: &Call| {
        let mut seen = FxHashSet::default();
        let mut arrays =
            call.arguments.iter().filter(|it| procedure[it.variable].is(Traits::ARRAY));
        arrays.any(|it| !seen.insert((it.variable, it.spelling)))
    };
    procedure.kind != Kind::Host
        || procedure.steps.iter().any(makes_data)
        || procedure.variables.iter().any(|it| it.memory != flow::Memory::Host)
        || procedure.calls.iter().any(repeats)
}

struct Lowering<'a> {
    db: &'a dyn Db,
    program: &'a Program,
    function: &'a hir::Function,
    b: Builder<(VariableId, Part)>,
    labels: FxHashMap<LabelId, Label>,
    cases: FxHashMap<StmtId, Label>,
    /// Where `break` and `continue` lead.
    exits: (Option<Label>, Option<Label>),
    /// The end of the unread statement that we are in.
    unread_end: Option<Label>,
    /// What the test at hand reads.
    mentioned: Vec<flow::VariableId>,
    /// The unknowns that are written as `1 << k`.
    powers: Vec<flow::Term>,
    /// How deep the expression at hand is.
    depth: u32,
    /// `None` in code that may run on a device.
    recorder: Option<events::Recorder>,
}

impl<'a> Lowering<'a> {
    fn run(db: &'a dyn Db, program: &'a Program, function: &'a hir::Function) -> Graph {
        let (kind, side) = match function.execution {
            Execution::Kernel => (Kind::Kernel, Side::Device),
            Execution::Device => (Kind::Device, Side::Device),
            Execution::HostDevice => (Kind::Device, Side::Unknown),
            Execution::Host => (Kind::Host, Side::Host),
        };
        let b = Builder::new(function.span, kind, side);
        let (labels, cases, exits, mentioned) = Default::default();
        let recorder = (kind == Kind::Host).then(events::Recorder::default);
        let mut lowering = Lowering {
            db,
            program,
            function,
            b,
            labels,
            cases,
            exits,
            unread_end: None,
            mentioned,
            powers: Vec::new(),
            depth: 0,
            recorder,
        };
        function.body.into_iter().for_each(|it| lowering.statement(it));
        let events = lowering.take_events();
        let procedure = lowering.b.finish(function.name.span);
        let host = (!events.is_empty())
            .then(|| Arc::new(host::Function::new(function.identity.item(), events, &procedure)));
        let is_suspect = |it: &Step| matches!(it, Step::Declare(_) | Step::Launch(_));
        Graph {
            can_go_wrong: kind == Kind::Host || procedure.steps.iter().any(is_suspect),
            has_data: function.genericity == Genericity::Plain || has_data(&procedure),
            procedure,
            host,
        }
    }

    /// Only launches need the values of integers, and only host code and kernels launch.
    fn follows_integers(&self) -> bool {
        !self.program.dialect.is_opencl()
            && (self.function.execution == Execution::Host
                || self.function.execution == Execution::Kernel
                    && self.function.genericity == Genericity::Plain)
    }
}
