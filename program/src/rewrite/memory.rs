//! Device data on the host: plain Fortran data, of which the runtime is told.

use cuf_fortran::hir::{
    AttrKind, ConstructKind, CudaAttr, Decl, DoControl, Expr, ExprId, Site, Specifier, StmtId,
    StmtKind, TypeSpec, UnitKind,
};
use cuf_fortran::{ArrayForm, Attrs, Symbol, SymbolId, SymbolKind, Type};

use super::{Line, Rewriter};
use crate::runtime::{Call, Note};
use crate::{Action, digest};

/// Data as the runtime is shown it.
pub(super) struct Shown {
    pub text: String,
    pub ty: Type,
    pub is_array: bool,
    /// What must hold before it may be named at all.
    pub guard: Option<String>,
    pub with_bounds: bool,
}

impl Shown {
    /// A variable or a component as a whole.
    pub(super) fn whole(text: String, symbol: &Symbol) -> Shown {
        let mut tests = Vec::new();
        for (attr, test) in [
            (Attrs::OPTIONAL, "present"),
            (Attrs::ALLOCATABLE, "allocated"),
            (Attrs::POINTER, "associated"),
        ] {
            // gfortran tests the first before it looks at a descriptor.
            if symbol.has(attr) && !matches!(symbol.kind, SymbolKind::Associate { .. }) {
                tests.push(format!("{test}({text})"));
            }
        }
        let (is_array, guard) = (symbol.shape.is_array(), tests.into_iter().next());
        Shown { text, ty: symbol.ty, is_array, guard, with_bounds: is_array }
    }
}

pub(super) fn is_on_device(attribute: Option<CudaAttr>) -> bool {
    matches!(attribute, Some(CudaAttr::Device | CudaAttr::Managed | CudaAttr::Unified))
}

/// A derived type may have defaults or descriptors, and a logical only two values.
fn takes_poison(ty: Type) -> bool {
    ty.is_numeric() && ty.kind().is_some_and(|it| it.0 >= 4)
}

impl Rewriter<'_> {
    pub(super) fn note(&mut self, note: Note, shown: &Shown) {
        self.use_runtime();
        let Shown { text, guard, .. } = shown;
        let what = format!("{}_8", note as i64);
        let lower =
            if shown.with_bounds { format!(", lbound({text}, kind=8)") } else { String::new() };
        // gfortran's descriptor of a scalar string may give the size of one character.
        let is_string = matches!(shown.ty, Type::Character { .. }) && !shown.is_array;
        let call = match (self.has_bindings(shown.ty) || is_string, shown.is_array) {
            (false, _) => format!("call cuf__note({what}, {text}{lower})"),
            (true, true) => format!("call cuf__note_objects({what}, {text}{lower})"),
            (true, false) => {
                format!("call cuf__note_address({what}, loc({text}), storage_size({text}, kind=8))")
            }
        };
        let Some(guard) = guard else { return self.line(call) };
        self.line(format!("if ({guard}) then"));
        self.line(call);
        self.line("else");
        self.line(format!("call cuf__note({what})"));
        self.line("end if");
    }

    pub(super) fn has_bindings(&self, ty: Type) -> bool {
        let Type::Derived { def, class } = ty else { return ty == Type::Unlimited };
        let mut lineage = self.sema.view().lineage(def);
        class || lineage.any(|(_, it)| !it.bindings.is_empty() || !it.finals.is_empty())
    }

    /// Poisons the device variables of the unit or of a `block`.
    pub(super) fn begin_lifetimes(&mut self, statements: &[StmtId], block: Option<StmtId>) {
        let (body, unit) = (self.body, self.body.unit);
        if unit.is_interface_body || !(unit.kind.is_procedure() || unit.kind == UnitKind::Program) {
            return;
        }
        let may_hold_values = unit.declarations(statements).any(|(_, it)| match it {
            Decl::Attribute { attr, entities, .. } => {
                attr.kind == AttrKind::Save && entities.is_empty()
            }
            other => matches!(other, Decl::Data(_)),
        });
        let is_here = |it: &Symbol| match block {
            Some(_) => it.stmt.is_some_and(|it| statements.contains(&it)),
            None => !it.has(Attrs::IN_CONSTRUCT),
        };
        let has_no_memory =
            Attrs::DUMMY | Attrs::ALLOCATABLE | Attrs::POINTER | Attrs::CRAY_POINTEE;
        for (_, symbol) in body.symbols() {
            if symbol.kind == SymbolKind::Variable && is_here(symbol) && !symbol.has(has_no_memory)
            {
                let is_saved = symbol.has(Attrs::SAVE) && unit.kind != UnitKind::Program;
                let is_fresh = !(may_hold_values || is_saved || symbol.has(Attrs::INITIALIZED));
                self.note_memory(symbol.name.to_string(), symbol, is_fresh);
            }
        }
    }

    fn note_memory(&mut self, text: String, symbol: &Symbol, is_fresh: bool) {
        if !is_on_device(symbol.cuda) || self.must_be_pure() || self.has_bindings(symbol.ty) {
            return;
        }
        let note = if is_fresh && takes_poison(symbol.ty) { Note::Fresh } else { Note::Known };
        if note == Note::Fresh || symbol.array.is_some() {
            self.note(
                note,
                &Shown { guard: None, with_bounds: false, ..Shown::whole(text, symbol) },
            );
        }
    }

    /// Also tells the runtime of the whole variable, since a kernel may be led to it.
    pub(super) fn address_of(&mut self, call: ExprId, data: ExprId) -> String {
        let (body, whole) = (self.body, self.without_subscripts(data));
        let address = format!("loc({})", self.expr(data));
        let is_sized = body.last_symbol(data).is_some_and(|it| {
            let symbol = body.symbol(it);
            !super::launches::may_be_larger(symbol)
                && (!symbol.has(Attrs::POINTER)
                    && symbol.array_form() != Some(ArrayForm::AssumedShape)
                    || whole == data)
        });
        if body.typed(data).cuda.is_none() || !is_sized || self.must_be_pure() {
            return address;
        }
        let element = self.program.layouts.add(self.sema, body.typed(data).ty);
        let (site, whole) =
            (self.add_site(call, Action::Call(Call::note_addressed(element))), self.expr(whole));
        format!("{address} + cuf__call({site}, loc({whole}), sizeof({whole}))")
    }

    fn must_be_pure(&self) -> bool {
        let restricts = |&id: &StmtId| {
            matches!(&self.body.unit[id].kind, StmtKind::Construct(it) if matches!(it.kind,
                ConstructKind::Where(_)
                    | ConstructKind::Forall { .. }
                    | ConstructKind::Do { control: DoControl::Concurrent(_), .. }))
        };
        self.body.procedure().is_some_and(|it| it.is_pure)
            || self.draft.constructs.iter().any(restricts)
    }

    pub(super) fn allocate(
        &mut self,
        ty: Option<&TypeSpec>,
        objects: &[ExprId],
        options: &[Specifier],
    ) {
        let body = self.body;
        let keyword = |it: &Specifier| it.keyword.map_or("", |it| it.as_str());
        let option = |name: &str| options.iter().find(|it| keyword(it) == name).map(|it| it.value);
        let standard = options.iter().filter(|it| !["pinned", "stream"].contains(&keyword(it)));
        let ty = ty.map(|it| self.bare_type_spec(it) + " :: ").unwrap_or_default();
        let text = format!("allocate({ty}{}{})", self.exprs(objects), self.options(standard));
        self.line(text);
        if let Some(flag) = option("pinned").map(|it| self.expr(it)) {
            self.line(format!("{flag} = .true."));
        }
        let on_device: Vec<ExprId> =
            objects.iter().copied().filter(|&it| body.typed(it).cuda.is_some()).collect();
        let status = option("stat").filter(|_| !on_device.is_empty()).map(|it| self.expr(it));
        status.iter().for_each(|status| self.line(format!("if ({status} == 0) then")));
        for object in on_device {
            let Some(symbol) = body.last_symbol(object) else { continue };
            let text = self.expr(self.without_subscripts(object));
            self.note_memory(text.clone(), body.symbol(symbol), option("source").is_none());
            if let Some(stream) = option("stream") {
                let site = self.add_site(object, Action::Call(Call::set_default_stream()));
                let stream = self.expr(stream);
                self.line(format!("call cuf__do({site}, {text}, {stream})"));
            }
        }
        if status.is_some() {
            self.line("end if");
        }
    }

    pub(super) fn assignment(&mut self, target: ExprId, value: ExprId) {
        let (body, text) = (self.body, self.expr(target));
        if self.allocate_by_call(&text, value) {
            return;
        }
        let is_address = |it| self.is_address(body.typed(it).ty);
        let copy = match is_address(target) && is_address(value) {
            // nvfortran converts between `c_ptr` and `c_devptr`.
            true if body.typed(target).ty != body.typed(value).ty => {
                format!("transfer({}, {text})", self.expr(value))
            }
            _ => self.value_for(value, body.typed(target).ty),
        };
        self.line(format!("{text} = {copy}"));
        if self.is_fetch(target, value) {
            let site = self.add_site(value, Action::Call(Call::check_fetched()));
            self.line(format!("call cuf__do({site}, {text})"));
        }
        let whole = body.last_symbol(target).filter(|_| self.without_subscripts(target) == target);
        if let Some(symbol) =
            whole.map(|it| body.symbol(it)).filter(|it| it.has(Attrs::ALLOCATABLE))
        {
            self.note_memory(text, symbol, false);
        }
    }

    /// Whether an assignment only copies numbers from the device, to a place that can be named again.
    fn is_fetch(&self, target: ExprId, value: ExprId) -> bool {
        let (body, mut is_repeatable) = (self.body, true);
        let (to, from) = (body.typed(target), body.typed(value));
        if from.cuda != Some(CudaAttr::Device) || !matches!(to.cuda, None | Some(CudaAttr::Pinned))
        {
            return false;
        }
        body.unit.walk_expr(target, |it| {
            is_repeatable &= body.call(it).is_none();
            is_repeatable
        });
        is_repeatable
            && body.root_symbol(value).is_some()
            && to.ty == from.ty
            && takes_poison(to.ty)
            && !self.must_be_pure()
    }

    /// `status = cudaMalloc(array, count)` and `status = cudaFree(array)`, which change a descriptor.
    fn allocate_by_call(&mut self, status: &str, value: ExprId) -> bool {
        let body = self.body;
        let Expr::Apply { base, args } = &body.unit[value] else { return false };
        let Expr::Name(name) = body.unit[*base] else { return false };
        let Some(array) = args.first().map(|it| it.value).filter(|&it| !self.holds_address(it))
        else {
            return false;
        };
        let (Some((routine, _)), Some(symbol)) =
            (self.library_routine(value, name), body.last_symbol(array))
        else {
            return false;
        };
        match (routine.as_str(), args.get(1)) {
            ("cudamalloc" | "cudamallocmanaged" | "cudamallocasync", Some(count)) => {
                self.allocate_with_status(array, body.symbol(symbol), &[count.value], status)
            }
            ("cudamallocpitch", Some(pitch)) if let [_, _, width, height] = args[..] => {
                let extents = [width.value, height.value];
                self.allocate_with_status(array, body.symbol(symbol), &extents, status);
                let [pitch, array] = [pitch.value, array].map(|it| self.expr(it));
                self.line(format!("if ({status} == 0) {pitch} = size({array}, 1, kind=8)"));
            }
            // The memory stays, since gfortran did not allocate it.
            ("cudafree" | "cudafreeasync", _) if self.adopters().contains(&symbol) => {
                self.line(format!("{status} = 0"))
            }
            ("cudafree" | "cudafreeasync", _) => {
                let array = self.expr(array);
                self.line(format!("deallocate({array}, stat={status})"));
            }
            _ => return false,
        }
        true
    }

    fn allocate_with_status(
        &mut self,
        array: ExprId,
        symbol: &Symbol,
        extents: &[ExprId],
        status: &str,
    ) {
        let (array, extents) = (self.expr(array), self.exprs(extents));
        self.line(format!("allocate({array}({extents}), stat={status})"));
        self.line(format!("if ({status} == 0) then"));
        self.note_memory(array, symbol, true);
        self.line("end if");
    }

    /// The procedures through which kernels get the variables of this module, private ones too.
    pub(super) fn providers(&mut self) -> Vec<Line> {
        let (start, own) = (self.draft.lines.len(), self.body.id);
        for id in self.provided.iter().copied().filter(|it| it.unit == own).collect::<Vec<_>>() {
            self.at(Site::Header);
            let (symbol, name) = (self.sema.symbol(id), self.provider_name(id));
            self.line(format!("subroutine {name}() bind(c)"));
            self.note(Note::Pass, &Shown::whole(symbol.name.to_string(), symbol));
            self.line("end subroutine");
        }
        self.draft.lines.split_off(start)
    }

    pub(super) fn provider_name(&self, id: SymbolId) -> String {
        let name = self.sema.symbol(id).name.as_str();
        format!(
            "cuf__data_{:x}",
            digest((self.sema.db.file(id.unit.file).path(self.sema.db), id.unit.id, name))
        )
    }
}
