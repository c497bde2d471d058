//! Whether anything in the whole program gives a value to the host's or the device's copy of a
//! module's array. Order plays no part, so only the calls that are given it are followed.

use bitflags::bitflags;
use cuf_base::workspace::{Db, File};
use cuf_ir::flow::Key;
use cuf_ir::library::{Access, contract};
use rustc_hash::FxHashMap;

use super::globals::{files_naming, has_users_in_sight, is_of_other_program};
use super::{hidden, may_have_device_version, symbol_of};
use crate::hir::{
    Arg, ClauseTraits, ConstructKind, Decl, Directive, DoControl, Expr, ExprId, Ident, IoKind,
    Literal, StmtId, StmtKind, Unit, UnitId,
};
use crate::intrinsics::{self, Class};
use crate::{Attrs, Body, Callee, Name, Sema, queries};

bitflags! {
    #[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
    pub struct Traffic: u8 {
        const HOST_READS = 1;
        const DEVICE_READS = 1 << 1;
        const DEVICE_WRITES = 1 << 2;
        /// That copy may get a value. Zeros do not count for the host.
        const FILLS_HOST = 1 << 3;
        const FILLS_DEVICE = 1 << 4;
        /// The host gives it to a subroutine.
        const PASSED = 1 << 5;
        const UNKNOWN = Self::FILLS_HOST.bits() | Self::FILLS_DEVICE.bits();
    }
}

const MAX_DEPTH: u8 = 4;
const HAS_OTHER_NAMES: Attrs = Attrs::POINTER
    .union(Attrs::TARGET)
    .union(Attrs::IN_COMMON)
    .union(Attrs::IN_EQUIVALENCE)
    .union(Attrs::IN_NAMELIST)
    .union(Attrs::INITIALIZED)
    .union(Attrs::BIND_C);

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
    // An id from before an edit may name nothing any more.
    let symbol = scope.symbols.get(id.position()).filter(|_| !id.is_local())?;
    if scope.exports.is_none() || scope.has_lost_declarations || symbol.has(HAS_OTHER_NAMES) {
        return None;
    }
    let may_fill = |file: File| {
        by_name(db, file).get(&symbol.name).is_some_and(|it| it.intersects(fills))
            || hidden::mentions(db, file, symbol.name)
    };
    let mut files = files_naming(&sema, id).filter(|_| !may_fill(home))?;
    let module = sema.unit(id.unit).name?.name;
    // Another program of the project may have a copy of the module beside it.
    files.retain(|&file| {
        let copy = sema.module(file, module).map(|it| db.file(it.file)).filter(|&it| it != home);
        !copy.is_some_and(|it| {
            it.path(db).parent() == file.path(db).parent()
                && is_of_other_program(db, home, it, module)
        })
    });
    if files.iter().any(|&it| may_fill(it)) || !has_users_in_sight(&sema, id) {
        return None;
    }
    let mut users = Vec::new();
    for &file in files.iter().filter(|&&it| by_name(db, it).contains_key(&symbol.name)) {
        for (unit, _) in sema.hir(file).units.iter() {
            let traffic = in_unit(db, file, unit, symbol.name, MAX_DEPTH);
            if traffic.intersects(fills) {
                return None;
            }
            users.extend((!traffic.is_empty()).then_some((sema.unit_ref(file, unit), traffic)));
        }
    }
    let first_to = |wanted| {
        let mut bodies = users.iter().filter(|it| it.1.contains(wanted)).map(|it| sema.body(it.0));
        let user = bodies.find(|it| it.lookup(symbol.name, &[]) == Some(id))?;
        Some(user.unit.name?.name)
    };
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
        walk(unit, &mut |ident, traffic, _| *all.entry(ident.name).or_default() |= traffic);
    }
    all
}

/// What a unit does with all that has this name, by itself and in the calls that it gives it to.
#[salsa::tracked(returns(copy))]
fn in_unit(db: &dyn Db, file: File, id: UnitId, name: Name, depth: u8) -> Traffic {
    let Some(unit) = queries::file_hir(db, file).units.get(id) else { return Traffic::UNKNOWN };
    let (sema, mut all) = (Sema::relative(db), Traffic::empty());
    walk(unit, &mut |ident, traffic, passed| {
        all |= match passed {
            _ if ident.name != name || all.contains(Traffic::UNKNOWN) => Traffic::empty(),
            Some(passed) if depth > 0 => {
                let body = sema.body(sema.unit_ref(file, id));
                in_callee(body, passed, depth - 1).unwrap_or(Traffic::UNKNOWN)
            }
            Some(_) => Traffic::UNKNOWN,
            None => traffic,
        }
    });
    all
}

fn in_callee(body: Body<'_>, passed: Passed, depth: u8) -> Option<Traffic> {
    let (sema, db, caller) = (body.sema, body.sema.db, body.sema.db.file(body.id.file));
    let Expr::Apply { base, .. } = body.unit[passed.call] else { return None };
    let Expr::Name(written) = body.unit[base] else { return None };
    let call = body.call(passed.call).filter(|it| !it.is_faulty)?;
    let callee = match call.callee {
        Callee::Procedure(id) => id,
        Callee::External(id) => id.or_else(|| sema.external(caller, written.name))?,
        _ => return None,
    };
    let interface =
        sema.interface(callee).filter(|it| callee.is_unit() && !it.is_interface_body)?;
    let position = call.args.iter().position(|&it| it == Some(passed.argument))?;
    let (dummy, home) =
        (sema.symbol((*interface.dummies.get(position)?)?), db.file(callee.unit.file));
    let is_plain = !home.is_bundled(db)
        && !dummy.has(HAS_OTHER_NAMES)
        && !hidden::mentions(db, home, dummy.name)
        && !may_have_device_version(db, caller, home, written.name);
    let units =
        [callee.unit.id].into_iter().chain(sema.unit(callee.unit).contained.iter().copied());
    is_plain.then(|| units.map(|it| in_unit(db, home, it, dummy.name, depth)).collect())
}

#[derive(Clone, Copy)]
struct Passed {
    call: ExprId,
    argument: ExprId,
}

type Note<'a> = &'a mut dyn FnMut(Ident, Traffic, Option<Passed>);

fn walk(unit: &Unit, note: Note<'_>) {
    let may_be_on_device =
        !unit.prefixes.is_empty() || unit.directives().any(Directive::is_routine);
    let mut walker = Walker { unit, note, is_either_side: may_be_on_device, in_concurrent: false };
    walker.block(&unit.specification);
    walker.block(&unit.execution);
}

struct Walker<'a> {
    unit: &'a Unit,
    note: Note<'a>,
    is_either_side: bool,
    in_concurrent: bool,
}

impl Walker<'_> {
    fn block(&mut self, block: &[StmtId]) {
        for &stmt in block {
            let (kind, outer) = (&self.unit[stmt].kind, (self.is_either_side, self.in_concurrent));
            self.in_concurrent |=
                matches!(self.unit.as_loop(stmt), Some((DoControl::Concurrent(_), _)));
            self.is_either_side |= self.in_concurrent || matches!(kind, StmtKind::KernelDo(_));
            self.statement(stmt);
            kind.for_each_block(|it| self.block(it));
            (self.is_either_side, self.in_concurrent) = outer;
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
            // If such a loop ran on the host, there would be no reason to map the array.
            None if self.in_concurrent => (Traffic::DEVICE_READS, Traffic::UNKNOWN),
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
                renamed.for_each(|it| (self.note)(it.remote, Traffic::UNKNOWN, None));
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
            let is_plain =
                clause.does(ClauseTraits::MAPS | ClauseTraits::LOCATES | ClauseTraits::SHARED);
            let mut traffic = Traffic::empty();
            traffic.set(Traffic::FILLS_HOST, clause.does(ClauseTraits::TO_HOST));
            let is_zeroed = clause.arguments.has_word("zero");
            traffic.set(Traffic::FILLS_DEVICE, clause.does(ClauseTraits::TO_DEVICE) || is_zeroed);
            if traffic.is_empty() && !is_plain && !clause.is("delete")
                || clause.gives_addresses()
                || clause.does(ClauseTraits::DEVICE_ADDRESS)
            {
                traffic = Traffic::UNKNOWN;
            }
            clause.arguments.variables.iter().for_each(|&it| self.mark(it, traffic));
            clause.arguments.unread.iter().for_each(|&it| (self.note)(it, Traffic::UNKNOWN, None));
        }
    }

    /// Of libraries, only MPI is known to stay on the side of its caller.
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
                None if writes == Traffic::FILLS_HOST && parameters.is_none() => {
                    self.pass(Passed { call, argument: arg.value }, reads);
                    continue;
                }
                None => Traffic::UNKNOWN,
            };
            self.mark_all(arg.value, traffic);
        }
    }

    fn pass(&mut self, passed: Passed, reads: Traffic) {
        let root = self.unit.root_name(passed.argument);
        root.into_iter().for_each(|it| (self.note)(it, Traffic::PASSED, Some(passed)));
        self.read(passed.argument, if root.is_some() { Traffic::empty() } else { reads });
    }

    /// A function may do anything with an array that it is given, and an inquiry reads no element.
    fn read(&mut self, expr: ExprId, reads: Traffic) {
        let unit = self.unit;
        unit.walk_expr(expr, |it| match &unit[it] {
            &Expr::Name(name) => {
                (self.note)(name, reads, None);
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
        self.unit.root_name(designator).into_iter().for_each(|it| (self.note)(it, traffic, None));
    }

    fn mark_all(&mut self, expr: ExprId, traffic: Traffic) {
        let unit = self.unit;
        unit.walk_expr(expr, |it| {
            if let Expr::Name(name) = unit[it] {
                (self.note)(name, traffic, None);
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
