//! The calls that gfortran would resolve or compute differently.

use cuf_fortran::hir::{Arg, Expr, ExprId, Site};
use cuf_fortran::{Attrs, Call, Callee, Kind, Name, Pass, Resolution, SymbolId, SymbolKind, Type};

use super::Rewriter;

/// `cudafor` gives these a `stream`.
const REDUCTIONS: [&str; 5] = ["sum", "maxval", "minval", "maxloc", "minloc"];
/// nvfortran converts their arguments to the kind of the result.
const OF_ONE_KIND: [&str; 6] = ["iand", "ior", "ieor", "sign", "atan2", "modulo"];

impl Rewriter<'_> {
    /// None if the expression or the assignment is to be printed as it was written.
    pub(super) fn rewritten_call(&mut self, site: Site, is_statement: bool) -> Option<String> {
        let body = self.body;
        let call = body.call(site);
        let applied = match site {
            Site::Expr(id) if let Expr::Apply { base, args } = &body.unit[id] => {
                Some((id, *base, &args[..]))
            }
            _ => None,
        };
        if let Some((id, base, args)) = applied
            && let Expr::Name(name) = body.unit[base]
        {
            let is_unknown = body.resolution(name.id) == Resolution::Unknown;
            let known = self.intrinsic(id, name.name, args);
            if let Some(text) = known.or_else(|| self.library_call(id, name, args, is_statement)) {
                return Some(text);
            }
            if is_unknown || call.is_some_and(|it| matches!(it.callee, Callee::External(_))) {
                self.keep_external(name.name);
            }
        }
        let call = call?;
        match (call.callee, call.generic) {
            (Callee::Procedure(specific), Some(generic))
                if self.is_split_off(specific) && self.sema.bundled_module(specific).is_none() =>
            {
                Some(self.call_split_off(
                    site,
                    call,
                    generic,
                    specific,
                    applied.map(|it| (it.1, it.2)),
                ))
            }
            // gfortran would settle for a specific that is meant for the host's data.
            (Callee::Unknown, Some(generic))
                if call.args.iter().flatten().any(|&it| body.typed(it).cuda.is_some())
                    && matches!(&self.sema.symbol(generic).kind, SymbolKind::Generic { specifics }
                        if specifics.iter().any(|&it| self.is_split_off(it))) =>
            {
                let name = self.sema.symbol(generic).spelling;
                Some(
                    self.refuse(site, format!("cannot tell which specific of `{name}` this calls")),
                )
            }
            _ => None,
        }
    }

    fn call_split_off(
        &mut self,
        site: Site,
        call: &Call,
        generic: SymbolId,
        specific: SymbolId,
        applied: Option<(ExprId, &[Arg])>,
    ) -> String {
        let (body, symbol) = (self.body, self.sema.symbol(specific));
        if self.is_device_only(specific) {
            return self
                .refuse(site, format!("`{}` cannot be called on the host", symbol.spelling));
        }
        let mut operands: Vec<ExprId> = call.args.iter().flatten().copied().collect();
        let callee = match (&symbol.kind, applied) {
            (SymbolKind::Binding { .. }, Some((base, _)))
                if let Expr::Component { base, .. } = body.unit[base] =>
            {
                format!("{}%{}", self.expr(base), symbol.name)
            }
            (&SymbolKind::Binding { pass, .. }, _) => {
                let dummies = self.sema.interface(specific).map_or(&[][..], |it| &it.dummies);
                let is_passed = |it: &Option<SymbolId>| {
                    it.is_some_and(|it| pass == Pass::Named(self.sema.symbol(it).name))
                };
                let object = operands.remove(dummies.iter().position(is_passed).unwrap_or(0));
                format!("{}%{}", self.expr(object), symbol.name)
            }
            _ => self.alias(generic, specific),
        };
        let arguments =
            applied.map(|it| self.arguments(it.1)).unwrap_or_else(|| self.exprs(&operands));
        format!("{callee}({arguments})")
    }

    fn intrinsic(&mut self, id: ExprId, written: Name, args: &[Arg]) -> Option<String> {
        let body = self.body;
        let name = match body.call(id)?.callee {
            Callee::Intrinsic(name) => name,
            Callee::Procedure(it) if self.sema.bundled_module(it)?.as_str() == "iso_c_binding" => {
                self.sema.symbol(it).name
            }
            _ => return None,
        };
        let (first, ty) = (args.first().map(|it| it.value), body.typed(id).ty);
        Some(match name.as_str() {
            "int_ptr_kind" => "8".into(),
            // gfortran wants a target, and an interoperable type.
            "c_loc" | "c_devloc" => {
                self.use_runtime();
                let maker = if name.as_str() == "c_loc" { "pointer" } else { "device_pointer" };
                format!("cuf__{maker}({})", self.address_of(id, first?))
            }
            // nvfortran takes it for a device pointer.
            "allocated" if body.symbol(body.last_symbol(first?)?).has(Attrs::POINTER) => {
                format!("associated({})", self.expr(first?))
            }
            // nvfortran takes a seed of any kind.
            "random_seed"
                if let [seed] = args
                    && seed.keyword?.name.as_str() == "put" =>
            {
                format!("random_seed(put=int({}, 4))", self.expr(seed.value))
            }
            "c_sizeof" => format!("sizeof({})", self.expr(first?)),
            "c_f_pointer" | "c_associated" => {
                let args = self.list(args, |this, arg| {
                    let is_source = Some(arg.value) == first || name.as_str() == "c_associated";
                    let mut value = this.expr(arg.value);
                    if is_source && this.is_address(body.typed(arg.value).ty) {
                        this.use_runtime();
                        value = format!("cuf__pointer(transfer({value}, 0_8))");
                    }
                    // nvfortran takes one extent as a shape.
                    if args.get(2) == Some(arg) && body.typed(arg.value).shape.is_scalar() {
                        value = format!("[{value}]");
                    }
                    arg.keyword.map(|it| format!("{}=", it.name)).unwrap_or_default() + &value
                });
                self.draft.imports.insert(format!(
                    "use, intrinsic :: iso_c_binding, only: cuf__{name} => {name}"
                ));
                format!("cuf__{name}({args})")
            }
            "int" | "real" | "dble" | "cmplx" | "dcmplx" | "iand" | "ior" | "ieor" | "and"
            | "or" | "xor"
                if args.iter().any(|it| self.is_boz(it.value)) =>
            {
                let args = self.list(args, |this, arg| {
                    arg.keyword.map(|it| format!("{}=", it.name)).unwrap_or_default()
                        + &this.typeless(arg.value)
                });
                format!("{written}({args})")
            }
            name if REDUCTIONS.contains(&name) => self.reduction(written, ty, args)?,
            name if OF_ONE_KIND.contains(&name) && args.iter().all(|it| it.keyword.is_none()) => {
                let differs = |it: &Arg| {
                    body.typed(it.value).ty.kind().is_some_and(|kind| Some(kind) != ty.kind())
                };
                let kind = ty.kind()?.get().filter(|_| args.iter().any(differs))?;
                let convert = if matches!(ty, Type::Real(_)) { "real" } else { "int" };
                let args = self
                    .list(args, |this, it| format!("{convert}({}, {kind})", this.expr(it.value)));
                format!("{written}({args})")
            }
            _ => return None,
        })
    }

    fn reduction(&mut self, name: Name, ty: Type, args: &[Arg]) -> Option<String> {
        let is_stream = |it: &&Arg| it.keyword.is_some_and(|it| it.name.as_str() == "stream");
        let args: Vec<Arg> = args.iter().filter(|it| !is_stream(it)).copied().collect();
        let (array, rest) = args.split_first()?;
        // A GPU adds in a tree. One running total of single precision would stall at 2**24 ones.
        let is_on_device = self.body.typed(array.value).cuda.is_some() && array.keyword.is_none();
        let convert = match ty {
            Type::Real(Kind(4)) if is_on_device && name.as_str() == "sum" => "real",
            Type::Complex(Kind(4)) if is_on_device && name.as_str() == "sum" => "cmplx",
            _ => return Some(format!("{name}({})", self.arguments(&args))),
        };
        let rest =
            if rest.is_empty() { String::new() } else { format!(", {}", self.arguments(rest)) };
        Some(format!("{convert}(sum({convert}({}, kind=8){rest}), kind=4)", self.expr(array.value)))
    }
}
