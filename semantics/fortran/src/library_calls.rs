//! Calls of library procedures whose contracts are known.

use cuf_ir::library::{Contract, contract};

use crate::hir::{Expr, ExprId};
use crate::{Body, Call, Callee, Kind, Name, Type, modules, name};

#[derive(Debug, Clone)]
pub struct LibraryCall {
    pub contract: &'static Contract,
    /// The actual argument of each parameter of the contract.
    pub args: Box<[Option<ExprId>]>,
    /// The bundled module whose interface the call goes through, if any.
    pub module: Option<Name>,
}

impl LibraryCall {
    pub fn arg(&self, parameter: &str) -> Option<ExprId> {
        self.args[self.contract.position(parameter)?]
    }
}

impl Body<'_> {
    /// The library procedure that an `Apply` calls, unless the workspace has its own of that name.
    pub fn library_call(&self, expr: ExprId) -> Option<LibraryCall> {
        self.with_contract(expr, self.call(expr).filter(|it| !it.is_faulty)?)
    }

    /// A call that was refused, with its arguments taken by position.
    pub fn refused_library_call(&self, expr: ExprId) -> Option<LibraryCall> {
        let call = self.call(expr).filter(|it| it.is_faulty)?;
        let Expr::Apply { args, .. } = &self.unit[expr] else { return None };
        let args = args.iter().map(|it| it.keyword.is_none().then_some(it.value)).collect();
        self.with_contract(expr, &Call { args, ..call.clone() })
    }

    fn with_contract(&self, expr: ExprId, call: &Call) -> Option<LibraryCall> {
        let (name, module) = match call.callee {
            Callee::Procedure(id) if self.sema.view().is_bundled(id) => {
                (self.symbol(id).name, self.sema.bundled_module(id))
            }
            Callee::External(_) => {
                let Expr::Apply { base, .. } = self.unit[expr] else { return None };
                (self.unit.last_name(base)?.name, None)
            }
            _ => return None,
        };
        let with_handle =
            (module == Some(name!("cublas_v2"))).then(|| contract(&format!("{name}_v2")));
        let contract = with_handle.flatten().or_else(|| contract(name.as_str()))?;
        let db = self.sema.db;
        if module.is_none() && modules::may_define_procedure(db, db.file(self.id.file), name) {
            return None;
        }
        let given = |at: usize| call.args.get(at).copied().flatten();
        let args = (0..contract.parameters.len()).map(given).collect();
        let mut call = LibraryCall { contract, args, module };
        self.find_stream(&mut call);
        Some(call)
    }

    /// A copy's direction may be left out before its stream, which is then in the wrong place.
    fn find_stream(&self, call: &mut LibraryCall) {
        let Some((direction, stream)) = call.contract.position("kdir").zip(call.contract.stream())
        else {
            return;
        };
        let is_stream = |arg| {
            let typed = self.typed(arg);
            typed.value.is_none() && typed.ty == Type::Integer(Kind(8))
        };
        if call.args[stream].is_none() && call.args[direction].is_some_and(is_stream) {
            call.args.swap(direction, stream);
        }
    }
}
