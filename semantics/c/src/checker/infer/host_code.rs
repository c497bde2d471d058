//! Notes what host code does with C++ that has no type here, for [`crate::host`].

use cuf_syntax::c::{Kind, Node, Token, ast, looks_like_macro};
use smol_str::{SmolStr, format_smolstr};

use crate::builtins::Side;
use crate::checker::syntax::expands_pack;
use crate::checker::{Inferrer, Voice};
use crate::hir::{ExprId, ExprKind, Symbol, VariableId};
use crate::host::{Form, Suspect, WrittenCall, is_functor, is_one_edit_from};
use crate::obstacles::Obstacle;
use crate::undeclared::MAX_SUGGESTIONS;

impl<'t> Inferrer<'_, 't> {
    fn is_on_host(&self) -> bool {
        self.is_cpp && self.side() != Side::Device
    }

    /// Its first part is the count, if it has one.
    pub(super) fn new_expression(&mut self, node: ast::New<'t>) -> ExprId {
        let Some(type_name) = node.type_name() else {
            return self.unknown([], node.span());
        };
        let element = self.declarer().type_name(&type_name);
        let given =
            node.operands().chain(node.arguments().into_iter().flat_map(ast::Arguments::all));
        let parts = given.map(|it| self.expr(&it)).collect();
        let parts = if node.is_array() { self.passed_by_value(parts) } else { parts };
        let ty = self.pointer_to(element);
        let made = self.new_value(ExprKind::Unknown(parts), ty, node.span());
        self.blame(made, Obstacle::Unfollowed("new".into()))
    }

    pub(super) fn note_host_form(&mut self, node: &Node<'t>, expr: ExprId) {
        use Kind::*;
        if !matches!(node.kind(), Sizeof | New | Delete | Call | Construct) || !self.is_on_host() {
            return;
        }
        let keyword = |name: &str, arguments| {
            Form::Call(WrittenCall {
                name: name.into(),
                arguments,
                has_head: false,
                types: [].into(),
            })
        };
        let form = match (node.kind(), &self.program.exprs[expr].kind) {
            (Sizeof, _) => {
                let operand = node
                    .first_child()
                    .map(|it| it.first_child().filter(|_| it.kind() == Paren).unwrap_or(it));
                let name = operand.filter(|it| it.kind() == Path).and_then(|it| it.token(Ident));
                Form::Size(name.map(|it| it.text().into()))
            }
            (New, _) if node.has(LBracket) => keyword("new[]", 1),
            (New, _) => keyword("new", 0),
            (Delete, _) => {
                self.blame(expr, Obstacle::Unfollowed("delete".into()));
                keyword("delete", 1)
            }
            _ if expands_pack(*node) => return,
            (_, ExprKind::Unknown(parts)) if let Some(callee) = node.first_child() => {
                let count = node.last_child().map_or(0, |it| it.nodes().count());
                let has_head = node.kind() == Call && parts.len() > count;
                Form::Call(self.written_call(callee, count, has_head))
            }
            _ => return,
        };
        self.program.host.forms.insert_first(expr, form);
    }

    /// For `cl::Kernel k(program, "name")`.
    pub(crate) fn note_construction(
        &mut self,
        id: VariableId,
        declaration: &Node<'t>,
        initializer: Option<Node<'t>>,
    ) {
        if let Some(list) =
            initializer.filter(|it| matches!(it.kind(), Kind::Arguments | Kind::InitList))
            && self.is_on_host()
            && !expands_pack(list)
            && self.is_vague(self.program.variables[id].ty.ty)
            && let Some(specifiers) = declaration.child(Kind::Specifiers)
        {
            let call = self.written_call(specifiers, list.nodes().count(), false);
            self.program.host.constructions.insert(id, call);
        }
    }

    fn written_call(&self, callee: Node<'t>, arguments: usize, has_head: bool) -> WrittenCall {
        let path =
            callee.children_of(Kind::Path).last().filter(|_| callee.kind() == Kind::Specifiers);
        let path = path.unwrap_or(callee);
        let name: SmolStr = match (path.kind(), path.token(Kind::Ident)) {
            (Kind::Member, Some(member)) => format_smolstr!(".{}", member.text()),
            (Kind::Path, _) => path.tokens().map(Token::text).collect(),
            _ => "()".into(),
        };
        let list = path.child(Kind::TemplateArguments).filter(|_| is_functor(&name));
        let types = list.into_iter().flat_map(Node::nodes).map(|it| self.words(it.all_tokens()));
        WrittenCall { types: types.collect(), name, arguments, has_head }
    }

    /// Notes an undeclared name that is one keystroke from a variable, or may be the runtime's.
    pub(crate) fn suspect_on_host(&mut self, token: &Token<'t>, is_value: bool) {
        let name = token.text();
        let is_quiet = !matches!(self.voice, Voice::Host | Voice::Launches);
        if is_quiet
            || self.body.function.is_none()
            || looks_like_macro(name)
            || self.templates.is_instantiating()
            || self.program.host.suspects.len() >= 10 * MAX_SUGGESTIONS
        {
            return;
        }
        let program = &self.program;
        let scopes =
            self.names().enclosing_scopes().filter(|&it| !self.bindings.of(it).is_namespace);
        let near =
            scopes.filter(|_| is_value).flat_map(|it| &program.scopes[it].symbols).find_map(|it| {
                let &Symbol::Variable(id) = it else { return None };
                Some(&program.variables[id].name.text).filter(|it| is_one_edit_from(name, it))
            });
        if near.is_some() || name.starts_with("hip") || name.starts_with("cuda") {
            let suspect = Suspect {
                name: name.into(),
                span: token.span(),
                variable: near.cloned(),
                is_typed: token.is_typed(),
                is_open: self.ambient.is_open || self.voice == Voice::Launches,
            };
            self.program.host.suspects.push(suspect);
        }
    }
}
