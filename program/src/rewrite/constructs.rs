//! Executable constructs. Each is printed as a block, since one statement may become several.

use cuf_fortran::hir::{
    Arm, Association, Concurrent, Construct, ConstructKind, DoControl, Locality, StmtId, TypeGuard,
};

use super::Rewriter;
use super::statements::construct_name;

impl Rewriter<'_> {
    pub(super) fn construct(&mut self, id: StmtId, construct: &Construct) {
        let name = construct.name.map(|it| format!("{}: ", it.name)).unwrap_or_default();
        self.draft.constructs.push(id);
        let keyword = match &construct.kind {
            ConstructKind::If(arms) => {
                self.arms(arms, |this, position, guard| match guard.map(|it| this.condition(it)) {
                    Some(condition) if position == 0 => format!("{name}if ({condition}) then"),
                    Some(condition) => format!("else if ({condition}) then"),
                    None => "else".into(),
                });
                "if"
            }
            ConstructKind::Where(arms) => {
                self.arms(arms, |this, position, guard| match guard.map(|it| this.expr(it)) {
                    Some(mask) if position == 0 => format!("{name}where ({mask})"),
                    Some(mask) => format!("elsewhere ({mask})"),
                    None => "elsewhere".into(),
                });
                "where"
            }
            ConstructKind::Do { control, body, .. } => {
                let control = match control {
                    DoControl::Forever => String::new(),
                    &DoControl::Counted(control) => self.loop_control(control, ", "),
                    &DoControl::While(condition) => {
                        format!("while ({})", self.condition(condition))
                    }
                    DoControl::Concurrent(header) => {
                        self.concurrent_loop(&name, header, body, construct);
                        self.draft.constructs.pop();
                        return;
                    }
                };
                self.line(format!("{name}do {control}"));
                self.block(body);
                "do"
            }
            ConstructKind::SelectCase { selector, arms } => {
                let selector = self.expr(*selector);
                self.line(format!("{name}select case ({selector})"));
                self.arms(arms, |this, _, guard| match guard {
                    Some(values) => format!("case ({})", this.exprs(values)),
                    None => "case default".into(),
                });
                "select"
            }
            ConstructKind::SelectType { selector, arms } => {
                let selector = self.association(selector);
                self.line(format!("{name}select type ({selector})"));
                self.arms(arms, |this, _, guard| match guard {
                    TypeGuard::TypeIs(ty) => format!("type is ({})", this.bare_type_spec(ty)),
                    TypeGuard::ClassIs(ty) => format!("class is ({})", this.bare_type_spec(ty)),
                    TypeGuard::Default => "class default".into(),
                });
                "select"
            }
            ConstructKind::SelectRank { selector, arms } => {
                let selector = self.association(selector);
                self.line(format!("{name}select rank ({selector})"));
                self.arms(arms, |this, _, guard| {
                    guard.map_or("rank default".into(), |it| format!("rank ({})", this.expr(it)))
                });
                "select"
            }
            ConstructKind::Forall { header, body } => {
                let mut parts = self.list(&header.controls, |this, &it| this.loop_control(it, ":"));
                parts.extend(header.mask.map(|it| format!(", {}", self.expr(it))));
                self.line(format!("{name}forall ({parts})"));
                self.block(body);
                "forall"
            }
            ConstructKind::Associate { associations, body } => {
                let associations = self.list(associations, Self::association);
                self.line(format!("{name}associate ({associations})"));
                self.block(body);
                "associate"
            }
            ConstructKind::Block(body) => {
                self.line(format!("{name}block"));
                self.scope(body, Some(id));
                "block"
            }
            ConstructKind::Critical { .. } | ConstructKind::ChangeTeam { .. } => {
                self.refuse(id, "coarrays cannot be run");
                ""
            }
        };
        self.draft.constructs.pop();
        self.end(keyword, construct);
    }

    fn end(&mut self, keyword: &str, construct: &Construct) {
        if let Some(end) = construct.end.at {
            self.at(end);
        }
        self.draft.label = construct.end.label.map(|it| it.value);
        self.line(format!("end {keyword}{}", construct_name(construct.name)));
    }

    fn block(&mut self, block: &[StmtId]) {
        block.iter().for_each(|&it| self.statement(it));
    }

    fn arms<Guard>(
        &mut self,
        arms: &[Arm<Guard>],
        open: impl Fn(&mut Self, usize, &Guard) -> String,
    ) {
        for (position, arm) in arms.iter().enumerate() {
            self.at(arm.at);
            let text = open(self, position, &arm.guard);
            self.line(text);
            self.block(&arm.body);
        }
    }

    fn association(&mut self, association: &Association) -> String {
        let name = association.name.map(|it| format!("{} => ", it.name)).unwrap_or_default();
        name + &self.expr(association.selector)
    }

    /// gfortran before 15 has no locality. One iteration after another needs none, except that a
    /// local must leave the variable outside as it was, and `local_init` must start with its value.
    fn concurrent_loop(
        &mut self,
        name: &str,
        header: &Concurrent,
        body: &[StmtId],
        construct: &Construct,
    ) {
        let mut saved = Vec::new();
        for locality in &header.locality {
            if let Locality::Local(variables) | Locality::LocalInit(variables) = locality {
                let is_reset = matches!(locality, Locality::LocalInit(_));
                saved.extend(variables.iter().map(|&it| (self.expr(it), is_reset)));
            }
        }
        let copy = |position: usize, depth: usize| format!("cuf__outer_{depth}_{position}");
        let depth = self.draft.constructs.len();
        if !saved.is_empty() {
            let copies =
                saved.iter().enumerate().map(|(n, it)| format!("{} => ({})", copy(n, depth), it.0));
            self.line(format!("associate ({})", crate::joined(copies, ", ")));
        }
        if let Some(ty) = &header.ty {
            let indices = self.list(&header.controls, |this, it| this.expr(it.variable));
            let ty = self.type_spec(ty);
            self.line("block");
            self.line(format!("{ty} :: {indices}"));
        }
        let mut parts = self.list(&header.controls, |this, &it| this.loop_control(it, ":"));
        parts.extend(header.mask.map(|it| format!(", {}", self.expr(it))));
        self.line(format!("{name}do concurrent ({parts})"));
        let restore = |(n, it): (usize, &(String, bool))| format!("{} = {}", it.0, copy(n, depth));
        saved.iter().enumerate().filter(|it| it.1.1).for_each(|it| self.line(restore(it)));
        self.block(body);
        self.end("do", construct);
        if header.ty.is_some() {
            self.line("end block");
        }
        saved.iter().enumerate().for_each(|it| self.line(restore(it)));
        if !saved.is_empty() {
            self.line("end associate");
        }
    }
}
