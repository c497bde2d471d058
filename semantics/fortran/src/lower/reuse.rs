//! Takes over the units that an edit left alone, so that a keystroke lowers one procedure.
//!
//! The result is what lowering afresh would give.

use cuf_syntax::fortran::Parse;
use cuf_syntax::fortran::ast::{self, AstNode};
use cuf_syntax::tree::NodeId;

use super::FileState;
use crate::hir::{Hir, UnitId};

/// Where a unit came from.
#[derive(Debug, Clone, Copy)]
pub struct Origin {
    pub(super) node: NodeId,
    /// How many of the units after it lie inside it.
    pub(super) inner: usize,
}

/// An earlier state of the file.
#[derive(Clone, Copy)]
pub struct Earlier<'a> {
    pub tree: &'a Parse,
    pub hir: &'a Hir,
    /// One for each unit.
    pub origins: &'a [Origin],
}

impl<'t> FileState<'t> {
    /// Fills the unit that was reserved last, and adds those inside it, if they are unchanged.
    pub(super) fn reuse(
        &mut self,
        id: UnitId,
        group: &ast::Group<'t>,
        is_interface_body: bool,
    ) -> Option<()> {
        let position = self.hir.spans.len() - 1;
        // The id of a unit may depend on those of all before it.
        self.earlier.take_if(|it| it.hir.units.at(position).is_none_or(|(old, _)| old != id));
        let Earlier { tree, hir, origins } = self.earlier?;
        let (unit, Origin { node, inner }) = (&hir.units[id], origins[position]);
        // A missing include above an outermost unit becomes a part of it.
        let may_take_header = unit.host.is_none() && !self.missing.is_empty();
        if unit.is_interface_body != is_interface_body || may_take_header {
            return None;
        }
        let shift = group.syntax().shift_from(tree.node(node))?;
        self.origins.truncate(position);
        for (at, origin) in origins.iter().enumerate().skip(position).take(inner + 1) {
            let ((id, unit), spans) = (hir.units.at(at)?, hir.spans[at].map(|it| shift.apply(it)));
            self.hir.fill(id, unit.clone(), spans);
            let node = origin.node.moved(node, group.syntax().id());
            self.origins.push(Origin { node, ..*origin });
        }
        Some(())
    }
}
