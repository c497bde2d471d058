//! Blocks and action statements.

use cuf_syntax::fortran::SyntaxKind::*;
use cuf_syntax::fortran::ast::{self, AstNode, Item};

use super::{GroupParts, Lowering};
use crate::Name;
use crate::hir::*;
use crate::name;

impl<'t> Lowering<'_, 't> {
    pub(super) fn block(&mut self, mut items: &[Item<'t>]) -> Block {
        let mut block = Vec::with_capacity(items.len());
        while let Some(item) = items.split_off_first() {
            match item {
                Item::Stmt(stmt) if stmt.kind() == KERNEL_DO_STMT => {
                    // nvfortran runs any assignments in front of the loop on the host.
                    let next = items
                        .iter()
                        .position(|it| !matches!(it.kind(), DIRECTIVE_STMT | ASSIGNMENT_STMT));
                    let next = next.filter(|&it| items[it].kind() == DO_CONSTRUCT);
                    let (body, before) =
                        next.and_then(|it| items.split_off(..=it)?.split_last()).unzip();
                    block.extend(self.block(before.unwrap_or_default()));
                    block.push(self.kernel_do(stmt, body));
                }
                Item::Stmt(stmt) => self.push_stmt(stmt, &mut block),
                Item::Group(group) => self.push_group(group, &mut block),
            }
        }
        block.into()
    }

    fn push_group(&mut self, group: &ast::Group<'t>, block: &mut Vec<StmtId>) {
        let items: Vec<Item> = group.items().collect();
        let parts = GroupParts::of(&items);
        match parts.opening {
            Some(opening) if group.kind().is_construct() => {
                self.is_executing = true;
                block.push(self.construct(&parts, opening))
            }
            Some(opening) if !group.kind().is_unit() => {
                self.declaring_group(&parts, opening, block)
            }
            _ => {}
        }
    }

    /// For a place that takes one statement.
    pub(super) fn stmt(&mut self, stmt: &ast::Stmt<'t>) -> Option<StmtId> {
        let mut block = Vec::new();
        self.push_stmt(stmt, &mut block);
        block.pop()
    }

    pub(super) fn push_stmt(&mut self, stmt: &ast::Stmt<'t>, block: &mut Vec<StmtId>) {
        let is_broken = self.note_error(stmt);
        if stmt.kind().is_action() || stmt.kind() == DIRECTIVE_STMT {
            self.is_executing |= stmt.kind().is_action();
            let kind = self.action(stmt).unwrap_or(StmtKind::Error);
            return block.push(self.add(kind, stmt));
        }
        if is_broken {
            self.note_loss(stmt);
        }
        let declarations = self.declarations(stmt);
        let is_partial = is_broken || declarations.is_empty();
        block.extend(declarations.into_iter().map(|it| self.add(StmtKind::Decl(it.into()), stmt)));
        if is_partial {
            block.push(self.add(StmtKind::Error, stmt));
        }
    }

    pub(super) fn add(&mut self, kind: StmtKind, stmt: &ast::Stmt<'t>) -> StmtId {
        let label = self.label(stmt);
        self.b.stmt(Stmt { label, kind }, stmt.span())
    }

    fn action(&mut self, stmt: &ast::Stmt<'t>) -> Option<StmtKind> {
        Some(match stmt.kind() {
            ASSIGNMENT_STMT => {
                let [target, value] = self.operands(stmt);
                StmtKind::Assign { target, value }
            }
            POINTER_ASSIGNMENT_STMT => {
                let [target, value] = self.operands(stmt);
                StmtKind::PointerAssign { target, value }
            }
            CALL_STMT => self.call(&stmt.exprs().next()?),
            IF_STMT | WHERE_STMT | FORALL_STMT => {
                StmtKind::Construct(Box::new(self.single_statement(stmt)))
            }
            IO_STMT => self.io(stmt)?,
            ALLOCATE_STMT => {
                let list = stmt.arg_list()?;
                let ty = list.type_spec().map(|it| Box::new(self.type_spec(&it)));
                StmtKind::Allocate { ty, objects: self.exprs(&list), options: self.options(&list) }
            }
            DEALLOCATE_STMT => {
                let list = stmt.arg_list()?;
                StmtKind::Deallocate { objects: self.exprs(&list), options: self.options(&list) }
            }
            NULLIFY_STMT => StmtKind::Nullify(self.exprs(&stmt.arg_list()?)),
            IMAGE_CONTROL_STMT => {
                let words: Vec<_> = stmt.tokens(KEYWORD).map(|it| self.lower_case(&it)).collect();
                let keyword = Name::new(&words.join(" ")).as_str();
                StmtKind::ImageControl { keyword, args: self.specifiers(stmt.arg_list()) }
            }
            CONTINUE_STMT => StmtKind::Continue,
            CYCLE_STMT => StmtKind::Cycle(self.name(stmt)),
            EXIT_STMT => StmtKind::Exit(self.name(stmt)),
            RETURN_STMT => StmtKind::Return(self.optional_operand(stmt)),
            PAUSE_STMT => StmtKind::Pause(self.optional_operand(stmt)),
            STOP_STMT => StmtKind::Stop {
                error: self.has_keyword(stmt, "error"),
                code: self.optional_operand(stmt),
                quiet: stmt
                    .children::<ast::Arg>()
                    .find(|it| it.keyword().is_some())
                    .map(|it| self.arg_value(&it)),
            },
            GOTO_STMT => match (stmt.arg_list(), stmt.exprs().next()?) {
                (Some(list), selector) => StmtKind::ComputedGoto {
                    labels: self.labels(&list),
                    selector: self.expr(&selector),
                },
                (None, label) if label.kind() == LABEL_REF => {
                    StmtKind::Goto(self.label_ref(&label)?)
                }
                (None, variable) => StmtKind::AssignedGoto {
                    variable: self.expr(&variable),
                    labels: self.labels(stmt),
                },
            },
            ASSIGN_STMT => StmtKind::AssignLabel {
                label: *self.labels(stmt).first()?,
                variable: self.expr(&stmt.exprs().nth(1)?),
            },
            ARITHMETIC_IF_STMT => StmtKind::ArithmeticIf {
                value: self.operand(stmt),
                labels: (*self.labels(stmt)).try_into().ok()?,
            },
            _ => StmtKind::Directive(Box::new(self.directive(stmt)?)),
        })
    }

    fn labels(&mut self, node: &impl AstNode<'t>) -> Box<[Label]> {
        node.exprs()
            .filter(|it| it.kind() == LABEL_REF)
            .filter_map(|it| self.label_ref(&it))
            .collect()
    }

    fn call(&mut self, callee: &ast::Expr<'t>) -> StmtKind {
        let mut call = self.expr(callee);
        if callee.kind() != APPLY_EXPR {
            call = self.b.expr(Expr::Apply { base: call, args: Box::default() }, callee.span());
        }
        StmtKind::Call { call, launch: callee.chevrons().map(|it| Box::new(self.chevrons(&it))) }
    }

    fn chevrons(&mut self, node: &ast::Chevrons<'t>) -> Chevrons {
        Chevrons { args: self.args(node.args()), at: self.anchor(node) }
    }

    fn kernel_do(&mut self, stmt: &ast::Stmt<'t>, body: Option<&Item<'t>>) -> StmtId {
        self.note_error(stmt);
        let depth = stmt.arg_list().and_then(|it| self.optional_operand(&it));
        let chevrons = stmt.chevrons().map(|it| self.chevrons(&it));
        let reductions = stmt.reductions().map(|it| self.reduction(&it)).collect();
        let body = body.and_then(|it| self.block(std::slice::from_ref(it)).first().copied());
        self.add(StmtKind::KernelDo(Box::new(KernelDo { depth, chevrons, reductions, body })), stmt)
    }

    pub(super) fn reduction(&mut self, node: &ast::Reduction<'t>) -> Reduction {
        let operator = node.token(OPERATOR).map(|it| self.operator_text(&it)).unwrap_or_default();
        Reduction { operator, variables: self.exprs(node), at: self.anchor(node) }
    }

    pub(super) fn specifiers(&mut self, list: Option<ast::ArgList<'t>>) -> Box<[Specifier]> {
        list.iter().flat_map(ast::ArgList::args).map(|it| self.specifier(&it, None)).collect()
    }

    /// The arguments that have a keyword.
    fn options(&mut self, list: &ast::ArgList<'t>) -> Box<[Specifier]> {
        list.args()
            .filter(|it| it.keyword().is_some())
            .map(|it| self.specifier(&it, None))
            .collect()
    }

    fn specifier(&mut self, arg: &ast::Arg<'t>, positional: Option<Name>) -> Specifier {
        let keyword = arg.keyword().map(|it| Name::new(it.text())).or(positional);
        let takes_label =
            [name!("fmt"), name!("err"), name!("end"), name!("eor")].map(Some).contains(&keyword);
        let label = arg
            .value()
            .filter(|it| takes_label && it.kind() == LITERAL)
            .and_then(|it| self.label_ref(&it));
        let value = match label {
            Some(label) => self.b.expr(Expr::Label(label), self.b.spans.of(label)),
            None => self.arg_value(arg),
        };
        Specifier { keyword, value, at: self.anchor(arg) }
    }

    fn io(&mut self, stmt: &ast::Stmt<'t>) -> Option<StmtKind> {
        let kind = match self.keyword(stmt).as_str() {
            "read" | "accept" => IoKind::Read,
            "write" => IoKind::Write,
            "print" | "type" => IoKind::Print,
            "open" => IoKind::Open,
            "close" => IoKind::Close,
            "inquire" => IoKind::Inquire,
            "backspace" => IoKind::Backspace,
            "end" => IoKind::Endfile,
            "rewind" => IoKind::Rewind,
            "flush" => IoKind::Flush,
            "wait" => IoKind::Wait,
            _ => return None,
        };
        let transfers = matches!(kind, IoKind::Read | IoKind::Write | IoKind::Print);
        let specifiers = match stmt.short_specifier() {
            Some(short) => {
                let keyword = if transfers { name!("fmt") } else { name!("unit") };
                Box::new([self.specifier(&short.child()?, Some(keyword))]) as Box<[_]>
            }
            None => {
                let mut positional =
                    [Some(name!("unit")), transfers.then(|| name!("fmt"))].into_iter();
                stmt.arg_list()?
                    .args()
                    .map(|it| self.specifier(&it, positional.next().flatten()))
                    .collect()
            }
        };
        let mut items = Vec::new();
        self.io_items(stmt, &mut items);
        Some(StmtKind::Io { kind, specifiers, items: items.into() })
    }

    /// Parentheses around several items mean nothing.
    pub(super) fn io_items(&mut self, list: &impl AstNode<'t>, items: &mut Vec<ExprId>) {
        for item in list.exprs() {
            match item.kind() {
                TUPLE_EXPR => self.io_items(&item, items),
                _ => items.push(self.expr(&item)),
            }
        }
    }
}
