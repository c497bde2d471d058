//! Launches and kernel loops. Each passes its arguments one by one, and then calls the runtime.

use cuf_base::workspace::{self, File};
use cuf_codegen::Variable;
use cuf_fortran::hir::{Chevrons, Expr, ExprId, KernelDo, PrefixKind, StmtId, UnitKind, index};
use cuf_fortran::to_kernel::host_bound_named;
use cuf_fortran::{
    ArrayForm, Attrs, Category, Kind, Name, Symbol, SymbolId, SymbolKind, Type, UnitRef,
};
use cuf_ir::KernelKey;
use cuf_runner::compile::{CompileOptions, compile};

use super::Rewriter;
use super::memory::Shown;
use crate::kernel::{Kernel, Shared, outlives_launch};
use crate::layout::Element;
use crate::runtime::Note;
use crate::{Action, sources};

impl<'a> Rewriter<'a> {
    pub(super) fn launch(&mut self, id: StmtId, call: ExprId, chevrons: &Chevrons) {
        let body = self.body;
        let Some((resolved, callee)) =
            body.call(call).and_then(|it| Some((it, it.callee.procedure()?)))
        else {
            self.refuse(call, "the kernel of this launch was not found");
            return self.advise("name its file after the main program's");
        };
        let Some(kernel) = self.kernel_named(call, callee) else { return };
        let key = self.program.kernels[kernel].info.key;
        let definition = self
            .sema
            .unit_ref(self.program.kernels[kernel].file, cuf_fortran::hir::UnitId(key.item));
        let dummies =
            self.sema.interface(SymbolId::of_unit(definition)).map_or(&[][..], |it| &it.dummies);
        let dummies: Vec<&Symbol> =
            dummies.iter().flatten().map(|&it| self.sema.symbol(it)).collect();
        self.program.kernels[kernel].elements =
            dummies.iter().map(|it| self.program.layouts.add(self.sema, it.ty)).collect();
        self.program.kernels[kernel].is_dense =
            dummies.iter().map(|it| it.has(Attrs::CONTIGUOUS)).collect();
        if resolved.args.len() != dummies.len() {
            self.refuse(call, format!("the kernel takes {} arguments", dummies.len()));
        }
        self.use_runtime();
        for (&actual, dummy) in resolved.args.iter().zip(dummies) {
            match actual {
                Some(actual) => self.pass(actual, dummy),
                None => self.line(format!("call cuf__note({}_8)", Note::Pass as i64)),
            }
        }
        self.start(id, kernel, Some(chevrons));
    }

    pub(super) fn kernel_loop(&mut self, id: StmtId, directive: &KernelDo) {
        let key = KernelKey { item: self.body.id.id.0, part: index(id) as u32 };
        let Some(kernel) = self.compile(self.file(), key) else { return };
        if let Some(label) = directive.body.and_then(|it| self.body.unit[it].label) {
            self.line(format!("{} continue", label.value));
        }
        let mut elements = Vec::new();
        for argument in self.program.kernels[kernel].entry().kernel.arguments.clone() {
            if let Some(bound) = host_bound_named(self.body, directive, &argument.name) {
                let (text, ty) = (format!("int({}, 8)", self.expr(bound)), Type::Integer(Kind(8)));
                elements.push(self.program.layouts.add(self.sema, ty));
                let shown = Shown { text, ty, is_array: false, guard: None, with_bounds: false };
                self.note(Note::PassCopy, &shown);
                continue;
            }
            let mut names = argument.name.split('%').map(Name::new);
            let root = names.next().and_then(|it| self.body.lookup(it, &self.draft.constructs));
            let member = |outer: SymbolId, name| match self.sema.symbol(outer).ty {
                Type::Derived { def, .. } => self.sema.member(def, name),
                _ => None,
            };
            let Some(symbol) = root.and_then(|root| names.try_fold(root, member)) else {
                self.refuse(
                    id,
                    format!("`{}` cannot be passed to this loop's kernel", argument.name),
                );
                continue;
            };
            let symbol = self.sema.symbol(symbol);
            elements.push(self.program.layouts.add(self.sema, symbol.ty));
            let mut shown = Shown::whole(argument.name.to_string(), symbol);
            let root =
                root.map(|it| self.sema.symbol(it)).filter(|it| it.name.as_str() != argument.name);
            shown.guard =
                root.and_then(|it| Shown::whole(it.name.to_string(), it).guard).or(shown.guard);
            self.widen(&shown, symbol, false);
            self.note(Note::Pass, &shown);
        }
        self.program.kernels[kernel].is_dense = vec![false; elements.len()];
        self.program.kernels[kernel].elements = elements;
        self.start(id, kernel, directive.chevrons.as_ref());
    }

    fn start(&mut self, id: StmtId, kernel: usize, chevrons: Option<&Chevrons>) {
        let parts =
            chevrons.map_or([None; 4], |it| [it.grid(), it.block(), it.bytes(), it.stream()]);
        let mut text = format!("call cuf__do({}", self.add_site(id, Action::Launch(kernel)));
        for (keyword, part) in ["a", "b", "c", "d"].into_iter().zip(parts) {
            // The runtime chooses what is -1.
            let extent = |this: &mut Self, it: ExprId| match this.body.unit[it] {
                Expr::Star => "-1".into(),
                _ => this.expr(it),
            };
            let value = match part.map(|it| (it, &self.body.unit[it])) {
                None | Some((_, Expr::Star)) => continue,
                Some((_, Expr::Tuple(items))) => {
                    format!("[integer(8) :: {}]", self.list(items.iter().copied(), extent))
                }
                Some((part, _)) if matches!(self.body.typed(part).ty, Type::Real(_)) => {
                    format!("int({}, 8)", self.expr(part))
                }
                Some((part, _)) => self.expr(part),
            };
            text += &format!(", {keyword}={value}");
        }
        self.line(text + ")");
    }

    fn pass(&mut self, actual: ExprId, dummy: &Symbol) {
        let (body, typed) = (self.body, self.body.typed(actual));
        let text = self.describable(actual);
        let symbol = body.last_symbol(actual).map(|it| body.symbol(it));
        let array = self.without_subscripts(actual);
        let mut shown = match symbol {
            Some(symbol)
                if array == actual && !(typed.shape.is_scalar() && self.is_address(typed.ty)) =>
            {
                Shown::whole(text, symbol)
            }
            _ => Shown { text, ty: typed.ty, is_array: false, guard: None, with_bounds: false },
        };
        shown.is_array = typed.shape.is_array();
        shown.with_bounds &= dummy.array_form() == Some(ArrayForm::Deferred);
        if dummy.has(Attrs::VALUE) && dummy.ty.size() != typed.ty.size() && typed.ty.is_numeric() {
            let name = match dummy.ty {
                Type::Integer(_) => "int",
                Type::Real(_) => "real",
                _ => "cmplx",
            };
            if dummy.ty.same_category(typed.ty) && !dummy.ignore.is_empty() {
                shown.text = format!(
                    "{name}({}, kind={})",
                    shown.text,
                    dummy.ty.kind().map_or(4, |it| it.0)
                );
                return self.note(Note::PassCopy, &shown);
            }
        }
        if dummy.has(Attrs::VALUE)
            && !typed.ty.is_unknown()
            && !self.sema.is_compatible(dummy.ty, typed.ty)
        {
            let [wanted, given] = [dummy.ty, typed.ty].map(|it| self.sema.describe(it));
            self.refuse(
                actual,
                format!("the kernel's `{}` is {wanted}, but is given {given}", dummy.spelling),
            );
        }
        let has_vector = |it: &Expr| {
            matches!(it, Expr::Apply { args, .. } if args.iter().any(|arg| {
                !matches!(body.unit[arg.value], Expr::Range { .. }) && body.typed(arg.value).shape.is_array()
            }))
        };
        if !matches!(typed.category, Category::Variable | Category::Unknown)
            || has_vector(&body.unit[actual])
        {
            if let (Type::Character { length, .. }, false) = (dummy.ty, shown.is_array) {
                let length = length.map_or(format!("len({})", shown.text), |it| it.to_string());
                self.line("block");
                self.line("character(:), allocatable :: cuf__value");
                self.line(format!("allocate(character({length}) :: cuf__value)"));
                self.line(format!("cuf__value(:) = {}", shown.text));
                self.note(Note::PassCopy, &Shown { text: "cuf__value".into(), ..shown });
                return self.line("end block");
            }
            if !shown.is_array && self.has_bindings(shown.ty) {
                self.line(format!("associate (cuf__value => {})", shown.text));
                self.note(Note::PassCopy, &Shown { text: "cuf__value".into(), ..shown });
                return self.line("end associate");
            }
            return self.note(Note::PassCopy, &shown);
        }
        // gfortran would pass a copy, and free it before the launch.
        if let Expr::Component { base, .. } = body.unit[array]
            && body.typed(base).shape.is_array()
        {
            self.refuse(
                actual,
                "one component of each element of an array cannot be passed to a kernel",
            );
        }
        if let Some(symbol) = symbol.filter(|it| it.array.is_some() && dummy.array.is_some()) {
            let is_element = !shown.is_array;
            if is_element || array == actual {
                let whole = Shown::whole(self.expr(array), symbol);
                self.widen(&whole, symbol, is_element);
            }
        }
        self.note(Note::Pass, &shown);
    }

    /// Says that the next argument may reach further than its own bounds.
    fn widen(&mut self, whole: &Shown, symbol: &Symbol, is_element: bool) {
        if may_be_larger(symbol) {
            self.use_runtime();
            self.line(format!("call cuf__note({}_8)", Note::Within as i64));
        } else if is_element {
            let (text, guard) = (whole.text.clone(), whole.guard.clone());
            self.note(Note::Within, &Shown { text, guard, with_bounds: false, ..*whole });
        }
    }

    /// The kernel behind a name, a binding or an interface.
    pub(super) fn kernel_named(&mut self, at: ExprId, callee: SymbolId) -> Option<usize> {
        let (sema, symbol) = (self.sema, self.sema.symbol(callee));
        if matches!(symbol.kind, SymbolKind::DeclaredProcedure { .. })
            && symbol.has(Attrs::DUMMY | Attrs::POINTER)
            || symbol.has(Attrs::DUMMY | Attrs::DEFERRED)
        {
            self.refuse(at, "a kernel cannot be launched through a procedure argument, pointer or deferred binding");
            return None;
        }
        let Some(unit) = self.definition(callee) else {
            self.refuse(
                at,
                format!("the kernel `{}` has no Fortran source in the workspace", symbol.spelling),
            );
            return None;
        };
        // Its module holds the data that it shares with the host.
        sema.scope(unit).host.into_iter().for_each(|it| self.keep(it));
        self.compile(sema.db.file(unit.file), KernelKey::of(unit.id.0))
    }

    fn definition(&self, callee: SymbolId) -> Option<UnitRef> {
        let sema = self.sema;
        let declared = match sema.symbol(callee).kind {
            SymbolKind::Binding { target, .. } => target?,
            _ => callee,
        };
        let (name, unit) = (sema.symbol(declared).name, sema.unit(declared.unit));
        if declared.is_unit() && !unit.is_interface_body {
            return Some(declared.unit);
        }
        if !(declared.is_unit() && unit.has_prefix(&PrefixKind::Module)) {
            return sema.external(self.file(), name).map(|it| it.unit);
        }
        let module = sema.scope(declared.unit).outermost;
        let homes = [module].into_iter().chain(sources::submodules(sema, module));
        let mut procedures = homes.flat_map(|home| {
            sema.unit(home).contained.iter().map(move |&id| UnitRef { id, ..home })
        });
        procedures.find(|&it| sema.unit(it).name.is_some_and(|it| it.name == name))
    }

    fn compile(&mut self, file: File, key: KernelKey) -> Option<usize> {
        let db = self.sema.db;
        if let Some(&known) = self.kernels.get(&(file.id(db), key)) {
            return known;
        }
        self.kernels.insert((file.id(db), key), None);
        let Some(info) = cuf_lint::kernels::in_file(db, file).into_iter().find(|it| it.key == key)
        else {
            self.refusals.push(cuf_base::diagnostic::Diagnostic::new(
                &crate::rules::CANNOT_RUN,
                self.span,
                "this launches no kernel",
            ));
            return None;
        };
        let options = CompileOptions {
            target: Some(self.program.target.clone()),
            lineinfo: true,
            probes: self.probes,
            ..Default::default()
        };
        let compiled = compile(db, file, std::slice::from_ref(&info), &options);
        let compiled = compiled.map_err(|errors| self.refusals.extend(errors)).ok()?;
        let outliving = compiled.variables.iter().enumerate().filter(|it| outlives_launch(it.1));
        let variables = outliving.map(|(index, it)| self.share(index, it)).collect();
        self.program.kernels.push(Kernel {
            file,
            info,
            compiled,
            elements: Vec::new(),
            is_dense: Vec::new(),
            variables,
        });
        self.kernels.insert((file.id(db), key), Some(self.program.kernels.len() - 1));
        Some(self.program.kernels.len() - 1)
    }

    /// Finds the module's variable that the kernel knows by its name and its place.
    fn share(&mut self, index: usize, variable: &Variable) -> Shared {
        let (sema, db, global) = (self.sema, self.sema.db, &variable.global);
        let name = Name::new(&global.name);
        for &file in workspace::units_of(db, db.file(global.span.file)) {
            for (unit, hir) in sema.hir(file).units.iter() {
                if !matches!(hir.kind, UnitKind::Module | UnitKind::Submodule)
                    || file.is_bundled(db)
                {
                    continue;
                }
                let mut symbols = sema.scope(sema.unit_ref(file, unit)).symbols();
                let found = symbols
                    .find(|&(id, it)| it.name == name && sema.declaration(id) == global.span);
                if let Some((id, symbol)) = found {
                    self.keep(id.unit);
                    self.provided.insert(id);
                    let element = self.program.layouts.add(sema, symbol.ty);
                    return Shared { index, provider: Some(self.provider_name(id)), element };
                }
            }
        }
        Shared { index, provider: None, element: Element::Bytes(global.data.size() as usize) }
    }
}

/// Whether an array is a dummy whose declaration does not tell its size: `a(*)`, or the older `a(1)`.
pub(super) fn may_be_larger(symbol: &Symbol) -> bool {
    match symbol.array_form() {
        Some(ArrayForm::AssumedSize) => true,
        Some(ArrayForm::Explicit) => {
            symbol.has(Attrs::DUMMY | Attrs::CRAY_POINTEE)
                && symbol.dims().last().is_some_and(|it| it.extent() == Some(1))
        }
        _ => false,
    }
}
