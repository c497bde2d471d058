//! Whether anything in the whole program gives a value to the host's or the device's copy of a
//! module's array. Order plays no part, so no call needs to be followed.

use bitflags::bitflags;
use cuf_base::workspace::{Db, File};
use cuf_ir::flow::Key;
use cuf_ir::library::{Access, contract};
use rustc_hash::FxHashMap;

use super::globals::{files_naming, has_users_in_sight};
use super::{hidden, symbol_of};
use crate::hir::{
    Arg, ClauseTraits, ConstructKind, Decl, Directive, DoControl, Expr, ExprId, Ident, IoKind,
    Literal, StmtId, StmtKind, Unit,
};
use crate::intrinsics::{self, Class};
use crate::{Attrs, Name, Sema, SymbolId, queries};

bitflags! {
    #[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
    pub struct Traffic: u8 {
        const HOST_READS = 1;
        const DEVICE_READS = 1 << 1;
        const DEVICE_WRITES = 1 << 2;
        /// That copy may get a value. Zeros do not count for the host.
        const FILLS_HOST = 1 << 3;
        const FILLS_DEVICE = 1 << 4;
        const UNKNOWN = Self::FILLS_HOST.bits() | Self::FILLS_DEVICE.bits();
    }
}

/// A procedure that reads the device's copy, if nothing fills that.
pub fn reader_of_empty_device(db: &dyn Db, array: Key) -> Option<Name> {
    *reader_of_empty(db, db.file(array.file), array, Traffic::FILLS_DEVICE)
}

/// A procedure that reads the host's copy, if the device computes the array and nothing fills that.
pub fn reader_of_empty_host(db: &dyn Db, array: Key) -> Option<Name> {
    *reader_of_empty(db, db.file(array.file), array, Traffic::FILLS_HOST)
}

#[tracing::instrument(skip_all)]
#[salsa::tracked]
fn reader_of_empty(db: &dyn Db, home: File, key: Key, fills: Traffic) -> Option<Name> {
    let (sema, id) = (Sema::relative(db), symbol_of(key));
    let scope = sema.scope(id.unit);
    let has_other_names = Attrs::POINTER
        | Attrs::TARGET
        | Attrs::IN_COMMON
        | Attrs::IN_EQUIVALENCE
        | Attrs::IN_NAMELIST
        | Attrs::INITIALIZED
        | Attrs::BIND_C;
    // An id from before an edit may name nothing any more.
    let symbol = scope.symbols.get(id.position()).filter(|_| !id.is_local())?;
    if scope.exports.is_none() || scope.has_lost_declarations || symbol.has(has_other_names) {
        return None;
    }
    let may_fill = |file: File| {
        by_name(db, file).get(&symbol.name).is_some_and(|it| it.intersects(fills))
            || hidden::mentions(db, file, symbol.name)
    };
    let files = files_naming(&sema, id).filter(|_| !may_fill(home))?;
    if files.iter().any(|&it| may_fill(it)) || !has_users_in_sight(&sema, id) {
        return None;
    }
    let first_to = |wanted| files.iter().find_map(|&it| procedure_that(&sema, it, id, wanted));
    match fills == Traffic::FILLS_HOST {
        true => {
            first_to(Traffic::HOST_READS).filter(|_| first_to(Traffic::DEVICE_WRITES).is_some())
        }
        false => first_to(Traffic::DEVICE_READS),
    }
}

/// It needs no types, so a local of the same name counts too.
#[salsa::tracked]
fn by_name(db: &dyn Db, file: File) -> FxHashMap<Name, Traffic> {
    let mut all = FxHashMap::<_, Traffic>::default();
    for (_, unit) in queries::file_hir(db, file).units.iter() {
        walk(unit, &mut |ident, traffic| *all.entry(ident.name).or_default() |= traffic);
    }
    all
}

fn procedure_that<'db>(
    sema: &'db Sema<'db>,
    file: File,
    array: SymbolId,
    wanted: Traffic,
) -> Option<Name> {
    let name = sema.symbol(array).name;
    by_name(sema.db, file).get(&name).filter(|it| it.contains(wanted))?;
    sema.hir(file).units.iter().find_map(|(id, unit)| {
        let mut places = Vec::new();
        walk(unit, &mut |it, traffic| {
            places.extend((it.name == name && traffic.contains(wanted)).then_some(it))
        });
        let is_array = |it: &Ident| {
            sema.body(sema.unit_ref(file, id)).resolution(it.id).symbol() == Some(array)
        };
        unit.name.filter(|_| places.iter().any(is_array)).map(|it| it.name)
    })
}

fn walk(unit: &Unit, note: &mut dyn FnMut(Ident, Traffic)) {
    let may_be_on_device =
        !unit.prefixes.is_empty() || unit.directives().any(Directive::is_routine);
    let mut walker = Walker { unit, note, is_either_side: may_be_on_device };
    walker.block(&unit.specification);
    walker.block(&unit.execution);
}

struct Walker<'a> {
    unit: &'a Unit,
    note: &'a mut dyn FnMut(Ident, Traffic),
    is_either_side: bool,
}

impl Walker<'_> {
    fn block(&mut self, block: &[StmtId]) {
        for &stmt in block {
            let (kind, was_either_side) = (&self.unit[stmt].kind, self.is_either_side);
            self.is_either_side |= matches!(kind, StmtKind::KernelDo(_))
                || matches!(self.unit.as_loop(stmt), Some((DoControl::Concurrent(_), _)));
            self.statement(stmt);
            kind.for_each_block(|it| self.block(it));
            self.is_either_side = was_either_side;
        }
    }

    fn statement(&mut self, stmt: StmtId) {
        let unit = self.unit;
        let region = unit.offload_around(stmt).map(|it| it.1);
        let (reads, writes) = match region {
            Some(it) if it.clause("if").or(it.clause("self")).is_none() => {
                (Traffic::DEVICE_READS, Traffic::DEVICE_WRITES | Traffic::FILLS_DEVICE)
            }
            None if !self.is_either_side => (Traffic::HOST_READS, Traffic::FILLS_HOST),
            _ => (Traffic::empty(), Traffic::UNKNOWN),
        };
        match &unit[stmt].kind {
            &StmtKind::Assign { target, value } => {
                let only_clears = writes == Traffic::FILLS_HOST && is_zero(unit, value);
                self.mark(target, if only_clears { Traffic::empty() } else { writes });
                self.read(value, reads);
            }
            StmtKind::Io { kind: IoKind::Read, items, .. } => {
                items.iter().for_each(|&it| self.mark_all(it, writes))
            }
            StmtKind::Io { items, .. } => items.iter().for_each(|&it| self.read(it, reads)),
            &StmtKind::Call { call, .. } => self.call(call, reads, writes),
            StmtKind::Allocate { objects, options, .. } => {
                let has_source =
                    options.iter().any(|it| it.keyword == Some(crate::name!("source")));
                objects.iter().filter(|_| has_source).for_each(|&it| self.mark(it, writes))
            }
            StmtKind::Deallocate { .. } => {}
            StmtKind::Directive(it) => self.directive(it),
            StmtKind::Decl(decl) => {
                let Decl::Use(it) = &**decl else { return };
                let renamed = it.items.iter().filter(|it| it.local.is_some());
                renamed.for_each(|it| (self.note)(it.remote, Traffic::UNKNOWN));
            }
            kind @ StmtKind::Construct(it)
                if matches!(it.kind, ConstructKind::If(_) | ConstructKind::Do { .. }) =>
            {
                kind.for_each_expr(|it| self.read(it, reads))
            }
            kind => kind.for_each_expr(|it| self.mark_all(it, Traffic::UNKNOWN)),
        }
    }

    fn directive(&mut self, directive: &Directive) {
        for clause in &directive.clauses {
            let is_plain = clause.does(ClauseTraits::MAPS | ClauseTraits::LOCATES);
            let mut traffic = Traffic::empty();
            traffic.set(Traffic::FILLS_HOST, clause.does(ClauseTraits::TO_HOST));
            let is_zeroed = clause.arguments.has_word("zero");
            traffic.set(Traffic::FILLS_DEVICE, clause.does(ClauseTraits::TO_DEVICE) || is_zeroed);
            if traffic.is_empty() && !is_plain && !clause.is("delete") || clause.gives_addresses() {
                traffic = Traffic::UNKNOWN;
            }
            clause.arguments.variables.iter().for_each(|&it| self.mark(it, traffic));
            clause.arguments.unread.iter().for_each(|&it| (self.note)(it, Traffic::UNKNOWN));
        }
    }

    /// Only MPI is known to stay on the side of its caller.
    fn call(&mut self, call: ExprId, reads: Traffic, writes: Traffic) {
        let Expr::Apply { args, .. } = &self.unit[call] else { return };
        let name = self.unit.last_name(call).map_or("", |it| it.name.as_str());
        let parameters =
            contract(name).filter(|_| name.starts_with("mpi_")).map(|it| &it.parameters);
        for (position, arg) in args.iter().enumerate() {
            let parameter =
                parameters.and_then(|it| it.get(position)).filter(|_| arg.keyword.is_none());
            let traffic = match parameter.map(|it| it.access) {
                Some(Access::Read) => reads,
                Some(_) => writes,
                None => Traffic::UNKNOWN,
            };
            self.mark_all(arg.value, traffic);
        }
    }

    /// A function may do anything with an array that it is given, and an inquiry reads no element.
    fn read(&mut self, expr: ExprId, reads: Traffic) {
        let unit = self.unit;
        unit.walk_expr(expr, |it| match &unit[it] {
            &Expr::Name(name) => {
                (self.note)(name, reads);
                true
            }
            Expr::Apply { base, args } => {
                match unit.last_name(*base).and_then(|it| intrinsics::lookup(it.name)) {
                    Some(it) => !matches!(it.class, Class::Inquiry | Class::TypeInquiry),
                    None => {
                        let is_range = |it: &Arg| matches!(unit[it.value], Expr::Range { .. });
                        let is_whole = |it: &&Arg| match &unit[it.value] {
                            Expr::Apply { args, .. } => args.iter().any(is_range),
                            _ => true,
                        };
                        args.iter()
                            .filter(is_whole)
                            .for_each(|it| self.mark(it.value, Traffic::UNKNOWN));
                        true
                    }
                }
            }
            _ => true,
        });
    }

    fn mark(&mut self, designator: ExprId, traffic: Traffic) {
        self.unit.root_name(designator).into_iter().for_each(|it| (self.note)(it, traffic));
    }

    fn mark_all(&mut self, expr: ExprId, traffic: Traffic) {
        let unit = self.unit;
        unit.walk_expr(expr, |it| {
            if let Expr::Name(name) = unit[it] {
                (self.note)(name, traffic);
            }
            true
        });
    }
}

fn is_zero(unit: &Unit, expr: ExprId) -> bool {
    match &unit[expr] {
        Expr::Name(it) => it.name.as_str() == "zero",
        Expr::Literal(Literal::Integer { value, .. }) => *value == Some(0),
        Expr::Literal(Literal::Real { value, .. }) => *value == 0.0,
        _ => false,
    }
}
