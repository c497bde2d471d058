//! Calls of NVIDIA's libraries, which become calls of the runtime.

use cuf_fortran::hir::{Arg, ExprId, Ident};
use cuf_fortran::{Attrs, Callee, Resolution, SymbolId, SymbolKind, Type};

use super::Rewriter;
use super::memory::is_on_device;
use super::modules::is_nvidias;
use crate::Action;
use crate::runtime::{Argument, Call, MAX_ARGUMENTS, Returns, Routine, is_blas};

impl Rewriter<'_> {
    /// The library's name for a procedure that the program declares for itself and does not define.
    pub(super) fn library_label(&self, id: SymbolId) -> Option<String> {
        let symbol = self.sema.symbol(id);
        let SymbolKind::Procedure(procedure) = &symbol.kind else { return None };
        let label = procedure.binding_label.as_deref().filter(|_| procedure.is_interface_body)?;
        let label = Some(label.to_ascii_lowercase()).filter(|it| is_nvidias(it))?;
        let is_defined = self.sema.external(self.sema.db.file(id.unit.file), symbol.name).is_some();
        // A C file of the program's own may have such a name too, unless the library has it.
        let is_libraries = Routine::named(&label, 0).is_some() || !label.starts_with("cuda");
        (is_libraries && !is_defined && !symbol.has(Attrs::ABSTRACT | Attrs::DUMMY))
            .then_some(label)
    }

    /// The routine's name in lower case, and whether it is called as C would call it.
    pub(super) fn library_routine(&self, id: ExprId, name: Ident) -> Option<(String, bool)> {
        let (call, resolution) = (self.body.call(id), self.body.resolution(name.id));
        let written = name.name.as_str();
        match (call.map(|it| it.callee), resolution) {
            (Some(Callee::Constructor(_)), _) => None,
            (Some(Callee::Procedure(it)), _) if !self.is_from_nvidia(it) => {
                Some((self.library_label(it)?, true))
            }
            (_, Resolution::Symbol(it)) if self.is_from_nvidia(it) => {
                let symbol = self.sema.symbol(it);
                let is_code =
                    symbol.is_procedure() || matches!(symbol.kind, SymbolKind::Generic { .. });
                is_code.then(|| (symbol.name.to_string(), false))
            }
            (Some(Callee::Unknown), Resolution::Symbol(generic)) => {
                Some((self.library_specific(id, generic)?, false))
            }
            // The program has extended one of the library's generics, or wrapped a specific.
            (Some(Callee::Procedure(it)), _) => {
                Some((self.sema.symbol(it).name.to_string(), false))
            }
            (Some(Callee::External(_)), _) | (_, Resolution::Unknown)
                if self.sema.external(self.file(), name.name).is_none() =>
            {
                let is_wrapped_blas = resolution == Resolution::Unknown && is_blas(written);
                let is_declared =
                    resolution != Resolution::Unknown && Routine::named(written, 0).is_none();
                (is_nvidias(written) && !is_declared || is_wrapped_blas)
                    .then(|| (written.to_owned(), false))
            }
            _ => None,
        }
    }

    /// Our interfaces take any type, so they cannot settle a generic that the program makes of them.
    fn library_specific(&self, id: ExprId, generic: SymbolId) -> Option<String> {
        let SymbolKind::Generic { specifics } = &self.sema.symbol(generic).kind else {
            return None;
        };
        specifics.iter().all(|&it| self.is_from_nvidia(it)).then_some(())?;
        let mut names = specifics.iter().map(|&it| self.sema.symbol(it).name.as_str());
        if names.clone().all(|it| it.starts_with("cufftexec")) {
            return Some("cufftexec".into());
        }
        let mut types = self.body.call(id)?.args.iter().flatten().map(|&it| self.body.typed(it));
        let letter = types.find_map(|it| match (it.ty, it.cuda?) {
            (Type::Real(kind), _) => Some(if kind.0 == 4 { 's' } else { 'd' }),
            (Type::Complex(kind), _) => Some(if kind.0 == 4 { 'c' } else { 'z' }),
            _ => None,
        })?;
        names.find(|it| matches!(Routine::named(it, 0), Some(Routine::Blas(it)) if it.letter == letter)).map(Into::into)
    }

    pub(super) fn library_call(
        &mut self,
        id: ExprId,
        name: Ident,
        args: &[Arg],
        is_statement: bool,
    ) -> Option<String> {
        let body = self.body;
        let (label, is_c) = self.library_routine(id, name)?;
        let Some(routine) =
            Routine::named(&label, args.len()).filter(|_| args.len() <= MAX_ARGUMENTS)
        else {
            self.refuse_library(name);
            return Some(String::new());
        };
        if let Some(problem) = routine.unavailable() {
            return Some(
                self.refuse(name, format!("`{}` needs {problem}", body.unit.spelling(name))),
            );
        }
        let allocates = label.starts_with("cudamalloc") || label.starts_with("cudafree");
        if allocates && args.first().is_some_and(|it| !self.holds_address(it.value)) {
            self.refuse(
                id,
                "a Fortran array is taken here only in a statement of the form `status = ...`",
            );
        }
        let dummies = body.call(id).and_then(|it| self.sema.interface(it.callee.procedure()?));
        let mut call = Call {
            name: body.unit.spelling(name).as_str(),
            routine,
            is_c,
            kernel: None,
            record: None,
            arguments: Vec::new(),
        };
        let mut passed = Vec::new();
        for (mut position, arg) in args.iter().enumerate() {
            if let Some(keyword) = arg.keyword {
                let is_it = |it: &Option<SymbolId>| {
                    it.is_some_and(|it| self.sema.symbol(it).name == keyword.name)
                };
                match dummies.and_then(|it| it.dummies.iter().position(is_it)) {
                    Some(found) => position = found,
                    None => {
                        _ = self.refuse(
                            keyword,
                            format!("the keyword `{}` is not known here", keyword.name),
                        )
                    }
                }
            }
            call.arguments.resize(call.arguments.len().max(position + 1), Argument::default());
            if let Some(kernel) = body.last_symbol(arg.value).filter(|&it| self.is_device_only(it))
            {
                call.kernel = self.kernel_named(arg.value, kernel);
                continue;
            }
            if let (0, ty @ Type::Derived { .. }) = (position, body.typed(arg.value).ty) {
                call.record = Some(self.program.layouts.add(self.sema, ty));
            }
            let (typed, dummy) =
                (body.typed(arg.value), dummies.and_then(|it| *it.dummies.get(position)?));
            let is_by_value = is_c
                && typed.ty.size().is_none_or(|it| it == 8)
                && !matches!(typed.ty, Type::Real(_) | Type::Complex(_))
                && dummy.is_some_and(|it| self.sema.symbol(it).has(Attrs::VALUE));
            let is_address = typed.shape.is_scalar()
                && (self.is_address(typed.ty) && typed.cuda.is_none() || is_by_value);
            let (name, is_device) = (self.sized_name(arg.value), is_on_device(typed.cuda));
            call.arguments[position] = Argument { name, is_address, is_device };
            passed.push(format!(
                ", {}={}",
                char::from(b'a' + position as u8),
                self.describable(arg.value)
            ));
        }
        let returns = call.routine.returns();
        let arguments = self.add_site(id, Action::Call(call)) + &passed.concat();
        if is_statement {
            return Some(format!("cuf__do({arguments})"));
        }
        let word = format!("cuf__call({arguments})");
        Some(match (returns, body.typed(id).ty) {
            (Returns::Text, Type::Derived { .. }) => format!("cuf__pointer({word})"),
            (Returns::Text, _) => format!("cuf__text({word})"),
            (Returns::Real(kind), _) => format!("real(cuf__complex({word}), {kind})"),
            (Returns::Complex(kind), _) => format!("cmplx(cuf__complex({word}), kind={kind})"),
            (Returns::Integer(_), Type::Derived { def, .. }) => self.handle(def, &word),
            (Returns::Integer(default), ty) => {
                format!("int({word}, {})", ty.kind().and_then(|it| it.get()).unwrap_or(default))
            }
        })
    }

    /// gfortran's descriptor of a scalar `c_ptr` holds its value in place of its address.
    pub(super) fn describable(&mut self, id: ExprId) -> String {
        let (typed, text) = (self.body.typed(id), self.expr(id));
        if !(typed.shape.is_scalar() && self.is_address(typed.ty)) {
            return text;
        }
        self.use_runtime();
        match self
            .body
            .last_symbol(id)
            .filter(|_| typed.category == cuf_fortran::Category::Variable)
        {
            Some(_) => format!("cuf__word(loc({text}))"),
            None => format!("transfer({text}, 0_8)"),
        }
    }

    /// Whether it is a `c_ptr`, a `c_devptr` or an integer that stands for one.
    pub(super) fn holds_address(&self, id: ExprId) -> bool {
        let typed = self.body.typed(id);
        typed.shape.is_scalar() && typed.cuda.is_none()
    }

    /// The name of a whole array whose size is certain, so that a call can be checked against it.
    fn sized_name(&self, id: ExprId) -> Option<&'static str> {
        let body = self.body;
        let symbol =
            body.symbol(body.last_symbol(id).filter(|_| self.without_subscripts(id) == id)?);
        (symbol.array.is_some() && !super::launches::may_be_larger(symbol))
            .then(|| symbol.spelling.as_str())
    }

    /// A value of a type that wraps one word.
    fn handle(&mut self, def: SymbolId, word: &str) -> String {
        let name = self.sema.symbol(def).name;
        if self.is_address(Type::Derived { def, class: false }) {
            return format!("cuf__pointer({word})");
        }
        let module = self.require_module(self.sema.scope(def.unit).outermost);
        self.draft
            .imports
            .insert(format!("use {module}, only: {name}, cuf__type_{name} => {name}"));
        match self.sema.components(def).first().map(|&it| self.sema.symbol(it).ty) {
            Some(Type::Derived { .. }) => format!("cuf__type_{name}(cuf__pointer({word}))"),
            _ => format!("cuf__type_{name}({word})"),
        }
    }
}
