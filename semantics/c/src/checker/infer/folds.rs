//! Fold expressions, and the length of a pack.

use cuf_syntax::Span;
use cuf_syntax::c::{Kind, Node, ast};

use crate::checker::Inferrer;
use crate::hir::{Conversion, ExprId, ExprKind};
use crate::obstacles::Obstacle;
use crate::types::TypeId;

impl<'t> Inferrer<'_, 't> {
    pub(super) fn pack_length(&mut self, node: ast::Sizeof<'t>) -> ExprId {
        match node.operand().and_then(|pack| self.for_each_element(pack, |_| ())) {
            Some(all) => self.integer(all.len() as i128, TypeId::SIZE, node.span()),
            None => self.unexpanded(node.operand(), node.span()),
        }
    }

    pub(super) fn fold(&mut self, node: ast::Fold<'t>) -> ExprId {
        let (mut operands, mut pack_place, span) = (Vec::new(), None, node.span());
        for (place, part) in node.parts().enumerate() {
            let elements = self.for_each_element(part, |this| this.expr(&part));
            pack_place = pack_place.or(elements.is_some().then_some(place));
            operands.extend(elements.unwrap_or_else(|| vec![self.expr(&part)]));
        }
        let (Some(operator), Some(pack_place)) = (node.operator(), pack_place) else {
            let unknown = self.unknown(operands, span);
            return self.blame(unknown, UNEXPANDED);
        };
        let folded = match node.starts_with_dots() || pack_place > 0 {
            true => {
                operands.into_iter().reduce(|left, right| self.join(&operator, left, right, span))
            }
            false => operands
                .into_iter()
                .rev()
                .reduce(|right, left| self.join(&operator, left, right, span)),
        };
        let result = folded.unwrap_or_else(|| {
            let truth = self.integer((operator.kind() == Kind::AmpAmp).into(), TypeId::BOOL, span);
            let nothing = ExprKind::Convert { conversion: Conversion::Discard, operand: truth };
            if operator.kind() == Kind::Comma {
                self.new_value(nothing, TypeId::VOID, span)
            } else {
                truth
            }
        });
        self.program.exprs[result].is_parenthesized = true;
        result
    }

    fn unexpanded(&mut self, pattern: Option<Node<'t>>, span: Span) -> ExprId {
        let parts: Vec<_> = pattern.iter().map(|it| self.expr(it)).collect();
        let unknown = self.unknown(parts, span);
        self.blame(unknown, UNEXPANDED)
    }
}

const UNEXPANDED: Obstacle = Obstacle::Construct("a parameter pack that cuf cannot expand here");
