//! What an OpenCL kernel can take from the host.

use cuf_base::diagnostic::Diagnostic;
use rustc_hash::FxHashSet;

use super::declarators::Parameters;
use crate::checker::{Declarer, Voice};
use crate::hir::{Name, RecordId};
use crate::rules::INVALID_KERNEL;
use crate::types::{Opaque, Scalar, Space, Type, TypeId};

const SIZE_LIKE: &str = "its size differs between devices";

impl Declarer<'_, '_> {
    pub(super) fn check_kernel_parameters(&mut self, parameters: &Parameters) {
        for &id in &parameters.variables {
            let (name, ty) = (&self.program.variables[id].name, self.program.variables[id].ty.ty);
            let subject =
                if name.text.is_empty() { "this".to_owned() } else { format!("`{}`", name.text) };
            let refusal = |reason: &str| {
                let message = format!("{subject} cannot be a kernel's parameter: {reason}");
                Diagnostic::new(&INVALID_KERNEL, name.span, message)
            };
            let error = match *self.kind(ty) {
                _ if parameters.size_like.contains(&id) => {
                    Some(refusal(SIZE_LIKE).help("use `uint` or `ulong`"))
                }
                Type::Record(record) => {
                    self.unfit_member(record, &mut FxHashSet::default()).map(|(member, reason)| {
                        refusal(&format!("its member `{}` does not fit, as {reason}", member.text))
                            .label(member.span, "declared here")
                    })
                }
                _ => self.unfit_reason(ty).map(refusal),
            };
            if let Some(error) = error {
                self.report(Voice::Full, error);
            }
        }
    }

    fn unfit_reason(&self, ty: TypeId) -> Option<&'static str> {
        match *self.kind(ty) {
            Type::Pointer(to) if matches!(to.qualifiers.space, Space::Private | Space::Generic) => {
                (!self.mentions_unknown(to.ty))
                    .then_some("it must point to `__global`, `__constant` or `__local` memory")
            }
            Type::Pointer(to) if self.pointee(to.ty).is_some() => self
                .unfit_reason(to.ty)
                .or(self.before(200).then_some("a pointer to a pointer needs OpenCL C 2.0")),
            Type::Scalar(Scalar::Bool) => Some("the size of `bool` differs between devices"),
            Type::Opaque(Opaque::Event | Opaque::ReserveId | Opaque::NdRange) => {
                Some("only the device can make one")
            }
            _ => None,
        }
    }

    fn unfit_member(
        &self,
        record: RecordId,
        seen: &mut FxHashSet<RecordId>,
    ) -> Option<(&Name, &'static str)> {
        if !seen.insert(record) {
            return None;
        }
        self.program.records[record].fields.iter().zip(0..).find_map(|(field, index)| {
            let ty = self.innermost(field.ty.ty);
            let reason = match *self.kind(ty) {
                Type::Record(inner) => return self.unfit_member(inner, seen),
                _ if self.facts.size_like_fields.contains_key(&(record, index)) => SIZE_LIKE,
                Type::Pointer(_) if self.before(200) => "a pointer in a struct needs OpenCL C 2.0",
                Type::Scalar(Scalar::Half)
                    if !self.ambient.pragmas.extensions.contains("cl_khr_fp16") =>
                {
                    "`half` needs `cl_khr_fp16`"
                }
                _ => self.unfit_reason(ty)?,
            };
            Some((&field.name, reason))
        })
    }
}
