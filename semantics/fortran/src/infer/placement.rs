//! How far an actual argument's CUDA attribute is from its dummy's. The nearest specific wins.

use cuf_base::workspace::GpuMemory;

use super::Checker;
use super::arguments::Strictness;
use super::calls::{Request, Usage};
use crate::hir::{CudaAttr, Expr, ExprId};
use crate::{Attrs, Category, Ignore, Procedure, Space, SymbolId};

/// For what is allowed only because it cannot be shown to be wrong.
const FAR: u8 = 4;

/// The distances to a dummy with no attribute, and to a device, a managed and a unified one.
type Row = [Option<u8>; 4];

const HOST: Row = [Some(0), None, None, None];
const DEVICE: Row = [None, Some(0), None, None];
const MANAGED: Row = [Some(3), Some(2), Some(0), Some(1)];
const UNIFIED: Row = [Some(3), Some(2), Some(1), Some(0)];
const USE_DEVICE: Row = [Some(1), Some(0), None, None];

impl Checker<'_> {
    /// `None` if the argument cannot be passed.
    pub(super) fn distance(
        &self,
        request: &Request,
        callee: &Procedure,
        dummy: SymbolId,
        actual: ExprId,
        strictness: Strictness,
    ) -> Option<u8> {
        let symbol = self.symbol(dummy);
        let column = match self.view().residence(dummy) {
            None | Some(CudaAttr::Pinned) => 0,
            Some(CudaAttr::Managed) => 2,
            Some(CudaAttr::Unified) => 3,
            Some(_) => 1,
        };
        let typed = self.typed(actual);
        if column == 0
            && typed.cuda.is_none()
            && self.memory == GpuMemory::Separate
            && !self.is_device_copy(actual)
        {
            return Some(0);
        }
        let waives_managed = symbol.ignore.contains(Ignore::MANAGED);
        let row = self.row(actual, waives_managed && column == 1);
        let is_managed_pair =
            matches!((column, typed.cuda), (0, Some(CudaAttr::Managed)) | (2, None));
        if waives_managed && is_managed_pair {
            return Some(0);
        }
        // What may run where, and which data device code may touch, are rules of their own.
        let is_launch = request.usage == Usage::Launch;
        let is_other_rule = match callee.space {
            _ if self.is_device_code() => true,
            Space::Host => is_launch,
            Space::Device | Space::HostDevice => true,
            Space::Global | Space::GridGlobal => !is_launch,
        };
        let is_unchecked = is_other_rule
            || symbol.has(Attrs::VALUE)
                && (strictness != Strictness::Generic || callee.space.is_kernel())
            || symbol.ignore.contains(Ignore::DEVICE)
            || symbol.is_procedure()
            || strictness == Strictness::NoInterface && !(is_launch && symbol.shape.is_array());
        row[column]
            .or_else(|| (is_unchecked || self.may_be_anywhere(actual, column)).then_some(FAR))
    }

    fn row(&self, actual: ExprId, stays_on_host: bool) -> Row {
        let typed = self.typed(actual);
        let may_be_allocated = || {
            self.parts(actual).map(|part| self.symbol(part)).any(|part| {
                let is_automatic = part.shape.is_array() && part.shape.size().is_none();
                is_automatic
                    || part.has(
                        Attrs::ALLOCATABLE | Attrs::POINTER | Attrs::DUMMY | Attrs::IN_CONSTRUCT,
                    )
            })
        };
        match (typed.cuda, self.memory) {
            (Some(CudaAttr::Managed), _) => MANAGED,
            (Some(CudaAttr::Unified), _) => UNIFIED,
            (Some(attr), _) if attr.is_device_only() => DEVICE,
            _ if self.is_device_copy(actual) => USE_DEVICE,
            (Some(_), _) => HOST,
            _ if stays_on_host || typed.category != Category::Variable => HOST,
            (None, GpuMemory::Unified) => UNIFIED,
            (None, GpuMemory::Managed) if may_be_allocated() => MANAGED,
            (None, _) => HOST,
        }
    }

    /// Whether an argument that seems to be host data may be on the device after all.
    fn may_be_anywhere(&self, actual: ExprId, column: usize) -> bool {
        let typed = self.typed(actual);
        if typed.cuda.is_some_and(|it| it != CudaAttr::Pinned) {
            // Under unified memory the host can read any of it.
            return column == 0
                && self.memory == GpuMemory::Unified
                && typed.cuda == Some(CudaAttr::Unified);
        }
        // nvfortran passes the device copy of what OpenACC has made present.
        let is_mapped = typed.category == Category::Variable
            && !self.is_left_on_host(actual)
            && (self.has_offload_directives
                || self.parts(actual).any(|part| {
                    self.finished_scope_of(part)
                        .is_none_or(|it| it.has_offload_directives || it.has_lost_declarations)
                }));
        let mut reads_device_data = false;
        self.unit.walk_expr(actual, |id| {
            reads_device_data |=
                id != actual && self.typed(id).shape.is_array() && self.typed(id).cuda.is_some();
            !matches!(self.unit[id], Expr::Apply { .. })
        });
        is_mapped
            || reads_device_data
            || matches!(typed.category, Category::Unknown | Category::Null)
            || typed.category != Category::Variable
                && self.memory == GpuMemory::Unified
                && !typed.shape.is_scalar()
    }
}
