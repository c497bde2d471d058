//! Gathers statements into constructs and units, and recovers when an `end` is missing or wrong.

use super::{
    MAX_NESTING,
    SyntaxKind::{self, *},
};
use crate::{
    TextRange, TextSize,
    tree::{self, CompletedMarker, Marker},
};

type Events = tree::Events<SyntaxKind>;

/// What closes each group. Where one keyword starts another, the longer comes first.
pub(super) const END_KEYWORDS: &[(SyntaxKind, &str)] = &[
    (IF_CONSTRUCT, "end if"),
    (DO_CONSTRUCT, "end do"),
    (SUBROUTINE, "end subroutine"),
    (FUNCTION, "end function"),
    (SELECT_CONSTRUCT, "end select"),
    (DERIVED_TYPE, "end type"),
    (INTERFACE, "end interface"),
    (MODULE, "end module"),
    (PROGRAM, "end program"),
    (SUBMODULE, "end submodule"),
    (SEPARATE_PROCEDURE, "end procedure"),
    (BLOCK_DATA, "end block data"),
    (BLOCK_CONSTRUCT, "end block"),
    (ASSOCIATE_CONSTRUCT, "end associate"),
    (WHERE_CONSTRUCT, "end where"),
    (FORALL_CONSTRUCT, "end forall"),
    (CRITICAL_CONSTRUCT, "end critical"),
    (CHANGE_TEAM_CONSTRUCT, "end team"),
    (ENUM, "end enum"),
    (STRUCTURE, "end structure"),
    (UNION, "end union"),
    (MAP, "end map"),
];

pub(super) fn end_keyword(group: SyntaxKind) -> &'static str {
    END_KEYWORDS.iter().find(|it| it.0 == group).map_or("end", |it| it.1)
}

pub(super) fn group_opened_by(statement: SyntaxKind) -> Option<SyntaxKind> {
    Some(match statement {
        PROGRAM_STMT => PROGRAM,
        MODULE_STMT => MODULE,
        SUBMODULE_STMT => SUBMODULE,
        BLOCK_DATA_STMT => BLOCK_DATA,
        SUBROUTINE_STMT => SUBROUTINE,
        FUNCTION_STMT => FUNCTION,
        SEPARATE_PROCEDURE_STMT => SEPARATE_PROCEDURE,
        INTERFACE_STMT => INTERFACE,
        TYPE_STMT => DERIVED_TYPE,
        ENUM_STMT => ENUM,
        STRUCTURE_STMT => STRUCTURE,
        UNION_STMT => UNION,
        MAP_STMT => MAP,
        IF_THEN_STMT => IF_CONSTRUCT,
        DO_STMT => DO_CONSTRUCT,
        SELECT_CASE_STMT | SELECT_TYPE_STMT | SELECT_RANK_STMT => SELECT_CONSTRUCT,
        WHERE_CONSTRUCT_STMT => WHERE_CONSTRUCT,
        FORALL_CONSTRUCT_STMT => FORALL_CONSTRUCT,
        ASSOCIATE_STMT => ASSOCIATE_CONSTRUCT,
        BLOCK_STMT => BLOCK_CONSTRUCT,
        CRITICAL_STMT => CRITICAL_CONSTRUCT,
        CHANGE_TEAM_STMT => CHANGE_TEAM_CONSTRUCT,
        _ => return None,
    })
}

/// What the grammar must know of the place where a statement stands.
#[derive(Clone, Copy)]
pub(super) struct Context {
    /// The innermost group.
    pub(super) group: SyntaxKind,
    pub(super) expects_procedure: bool,
    /// A statement that did not parse may have opened another group in this one.
    is_excused: bool,
    /// The column of a group that is no unit, if its `end` would stand right of the unit's.
    pub(super) inner_column: Option<usize>,
    /// Every statement needs its column.
    pub(super) reads_indentation: bool,
}

impl Context {
    /// With no error and no indentation to go by.
    pub(super) fn inside(group: SyntaxKind, expects_procedure: bool) -> Context {
        Context {
            group,
            expects_procedure,
            is_excused: false,
            inner_column: None,
            reads_indentation: false,
        }
    }

    pub(super) fn may_list_procedures(self) -> bool {
        self.group == INTERFACE || self.is_excused && !self.expects_procedure
    }
}

pub(super) struct Parsed {
    pub(super) kind: SyntaxKind,
    pub(super) node: CompletedMarker,
    pub(super) range: TextRange,
    pub(super) column: Option<usize>,
    pub(super) label: Option<u32>,
    /// The 10 of `do 10`.
    pub(super) terminal: Option<u32>,
    /// The group that an `end` statement names.
    pub(super) ends: Option<SyntaxKind>,
    pub(super) failed: bool,
    /// It is of no known kind, and looks like a line of an input deck.
    pub(super) is_value: bool,
}

struct Group {
    kind: SyntaxKind,
    marker: Marker,
    /// None for a unit without a header.
    opening: Option<SyntaxKind>,
    /// The statement to blame if the `end` is missing.
    blame: TextRange,
    start: TextSize,
    column: Option<usize>,
    /// It is no unit, and stands further right than the one that it is in.
    is_inside_unit: bool,
    /// Whether its first statement, or its first procedure, stands further right than it does.
    is_indented: Option<bool>,
    terminal: Option<u32>,
    /// The last branch statement, or `contains`.
    divider: Option<SyntaxKind>,
    /// An error that is already reported may account for a missing `end`.
    excused: bool,
}

#[derive(Default)]
pub(super) struct Nesting {
    open: Vec<Group>,
    /// An error that is already reported may account for a stray `end` or `else`.
    lenient: bool,
    /// The last statement did not parse, and may have been a header.
    lost_header: bool,
    has_units: bool,
    /// Covers the groups that had no `end`.
    unclosed: Option<TextRange>,
    /// A group that starts in this range also ends where its indentation does.
    by_indentation: Option<TextRange>,
    /// Counts the statements that did not simply fit, whether or not an error says so.
    pub(super) doubts: usize,
}

impl Nesting {
    pub(super) fn by_indentation_in(range: TextRange) -> Nesting {
        Nesting { by_indentation: Some(range), ..Nesting::default() }
    }

    pub(super) fn context(&self) -> Context {
        let group = self.open.last();
        Context {
            group: group.map_or(SOURCE_FILE, |it| it.kind),
            expects_procedure: group.is_none_or(Group::expects_procedure),
            is_excused: group.is_some_and(|it| it.excused),
            inner_column: group.and_then(|it| it.column.filter(|_| it.is_inside_unit)),
            reads_indentation: self.by_indentation.is_some(),
        }
    }

    /// The file or the module, if only its procedures and its end may follow.
    pub(super) fn holder_of_procedures(&self) -> Option<SyntaxKind> {
        match &self.open[..] {
            [] => Some(SOURCE_FILE),
            [it] if matches!(it.kind, MODULE | SUBMODULE) && it.expects_procedure() => {
                Some(it.kind)
            }
            _ => None,
        }
    }

    /// Takes note of a whole procedure that raised no doubt.
    pub(super) fn pass_procedure(&mut self) {
        self.has_units = true;
        self.lenient &= !self.open.is_empty();
        self.lost_header = false;
    }

    /// Whether the columns of the statements in `next` could close a group.
    pub(super) fn follows_indentation_in(&self, next: TextRange) -> bool {
        self.by_indentation.is_some_and(|range| {
            range.intersect(next).is_some() || self.open.iter().any(|it| range.contains(it.start))
        })
    }

    /// The next statement follows a header that is not to be seen.
    pub(super) fn lose_header(&mut self) {
        self.lost_header = true;
    }

    pub(super) fn place(&mut self, mut statement: Parsed, events: &mut Events) {
        let s = &mut statement;
        self.doubts += usize::from(s.failed || matches!(s.kind, UNKNOWN_STMT | MISSING_INCLUDE));
        if let Some(range) = self.by_indentation {
            self.follow_indentation(range, s, events);
        }
        match s.kind {
            KERNEL_DO_STMT | IGNORE_TKR_STMT | DIRECTIVE_STMT => return,
            UNKNOWN_STMT | MISSING_INCLUDE => {
                self.lenient = true;
                self.lost_header = self.context().expects_procedure;
                let misspelt = s.kind == UNKNOWN_STMT;
                self.open.last_mut().into_iter().for_each(|it| it.excused |= misspelt);
                return self.end_labelled_loops(s.label, events);
            }
            END_STMT => self.end(s, events),
            CONTAINS_STMT => self.contains(s, events),
            kind if kind.is_branch() => self.branch(s, events),
            kind => match group_opened_by(kind) {
                Some(unit) if unit.is_unit() => self.open_unit(unit, s, events),
                group => {
                    self.make_room(s, events);
                    self.lenient |= s.failed && kind == IF_STMT;
                    if let Some(group) = group {
                        self.open(group, Some(kind), s, events);
                    }
                }
            },
        }
        self.lost_header = false;
        self.end_labelled_loops(s.label, events);
    }

    fn follow_indentation(&mut self, range: TextRange, s: &mut Parsed, events: &mut Events) {
        let is_code = !matches!(s.kind, IGNORE_TKR_STMT | DIRECTIVE_STMT | MISSING_INCLUDE);
        let Some(column) = s.column.filter(|_| is_code && s.label.is_none()) else { return };
        while let Some(group) = self.open.last_mut().filter(|it| range.contains(it.start))
            && group.is_left_by(s.kind, column)
        {
            self.abandon(self.open.len() - 1, s, events);
        }
    }

    /// Returns a range that covers the groups with no `end`.
    pub(super) fn finish(mut self, events: &mut Events) -> Option<TextRange> {
        let mut reported = false;
        while let Some(group) = self.open.pop() {
            if group.opening.is_some() {
                self.note_unclosed(TextRange::new(group.start, u32::MAX.into()));
            }
            // A file of bare statements is meant to be included.
            let is_fragment = group.opening.is_none() && !self.has_units;
            // A file that is cut short lacks every `end`, and that is one mistake.
            reported = reported || !is_fragment && group.report_missing_end(events);
            events.complete(group.marker, group.kind);
        }
        self.unclosed
    }

    fn note_unclosed(&mut self, range: TextRange) {
        self.unclosed = Some(self.unclosed.map_or(range, |it| it.cover(range)));
    }

    fn open(
        &mut self,
        kind: SyntaxKind,
        opening: Option<SyntaxKind>,
        s: &mut Parsed,
        events: &mut Events,
    ) {
        self.doubts += usize::from(opening.is_none() || self.open.len() >= MAX_NESTING);
        if self.open.len() >= MAX_NESTING {
            if !std::mem::replace(&mut self.open[MAX_NESTING - 1].excused, true) {
                events.limit_exceeded(
                    s.range,
                    format!("constructs nest more than {MAX_NESTING} deep"),
                );
            }
            return;
        }
        let unit_column = self.innermost_unit().map(|it| self.open[it].column.unwrap_or(0));
        self.open.push(Group {
            is_inside_unit: !kind.is_unit() && unit_column.is_some() && unit_column < s.column,
            kind,
            marker: events.start_before(&mut s.node),
            opening,
            blame: s.range,
            start: s.range.start(),
            column: s.column,
            is_indented: None,
            terminal: s.terminal,
            divider: None,
            excused: s.failed || self.lost_header && opening.is_none(),
        });
    }

    /// Closes the groups above the first `keep`, whose `end`s are missing.
    fn abandon(&mut self, keep: usize, s: &mut Parsed, events: &mut Events) {
        let mut reported = s.failed;
        while self.open.len() > keep {
            let group = self.open.pop().expect("a group to abandon");
            reported = reported || group.report_missing_end(events);
            (self.lenient, self.doubts) = (true, self.doubts + 1);
            self.note_unclosed(TextRange::new(group.start, s.range.end()));
            events.complete_before(group.marker, group.kind, &mut s.node);
        }
    }

    fn misplaced(&mut self, s: &Parsed, events: &mut Events, message: String) {
        if !s.failed && !self.lenient {
            events.error(s.range, message);
        }
        (self.lenient, self.doubts) = (true, self.doubts + 1);
    }

    fn innermost_unit(&self) -> Option<usize> {
        self.open.iter().rposition(|it| it.kind.is_unit())
    }

    /// The innermost group in the current unit that passes the test.
    fn find(&self, test: impl Fn(&Group) -> bool) -> Option<usize> {
        let found = self.open.iter().rposition(|it| test(it) || it.kind.is_unit());
        found.filter(|&it| test(&self.open[it]))
    }

    fn open_unit(&mut self, kind: SyntaxKind, s: &mut Parsed, events: &mut Events) {
        if !kind.is_procedure() {
            self.abandon(0, s, events);
        }
        while let Some(group) = self.open.last_mut().filter(|it| !it.expects_procedure()) {
            let is_internal = matches!(group.opening, Some(SUBROUTINE_STMT | FUNCTION_STMT))
                && group.excused
                && s.column > Some(group.column.unwrap_or(0));
            if matches!(group.kind, MODULE | SUBMODULE)
                || group.opening == Some(PROGRAM_STMT)
                || is_internal
            {
                let message = match group.kind {
                    PROGRAM => "expected `contains` or `end program` before this procedure",
                    _ => "expected `contains` before this procedure",
                };
                if !group.excused && !s.failed {
                    events.error(s.range, message);
                }
                (group.divider, group.excused) = (Some(CONTAINS_STMT), true);
            } else {
                let keep = self.innermost_unit().map_or(0, |unit| match self.open[unit].kind {
                    SUBROUTINE | FUNCTION | SEPARATE_PROCEDURE | BLOCK_DATA => unit,
                    _ => (unit + 1).min(self.open.len() - 1),
                });
                let took_contains = self
                    .open
                    .last()
                    .is_some_and(|it| it.kind == DERIVED_TYPE && it.divider.is_some());
                // A type with no `end` has taken the `contains` of its unit.
                let keep = match self.innermost_unit() {
                    Some(unit) if took_contains => {
                        self.open[unit].divider = Some(CONTAINS_STMT);
                        unit + 1
                    }
                    _ => keep,
                };
                self.abandon(keep, s, events);
                return self.open(kind, Some(s.kind), s, events);
            }
        }
        self.has_units = true;
        self.lenient &= !self.open.is_empty();
        self.open(kind, Some(s.kind), s, events);
    }

    /// Closes or opens groups until the innermost can hold an ordinary statement.
    fn make_room(&mut self, s: &mut Parsed, events: &mut Events) {
        while let Some(group) = self.open.last() {
            let fits = match group.kind {
                DERIVED_TYPE if group.divider.is_some() => {
                    matches!(
                        s.kind,
                        PROCEDURE_DECL_STMT | GENERIC_STMT | FINAL_STMT | ATTRIBUTE_STMT
                    )
                }
                DERIVED_TYPE | STRUCTURE | MAP => matches!(
                    s.kind,
                    TYPE_DECL_STMT
                        | PROCEDURE_DECL_STMT
                        | SEQUENCE_STMT
                        | ATTRIBUTE_STMT
                        | RECORD_STMT
                        | STRUCTURE_STMT
                        | UNION_STMT
                ),
                UNION => s.kind == MAP_STMT,
                ENUM => s.kind == ENUMERATOR_STMT,
                INTERFACE if self.lost_header || s.failed => break,
                INTERFACE => s.kind == PROCEDURE_LIST_STMT,
                _ => break,
            };
            if fits {
                return;
            }
            if group.kind == DERIVED_TYPE && matches!(s.kind, GENERIC_STMT | FINAL_STMT) {
                return self.misplaced(s, events, "expected `contains` before this binding".into());
            }
            self.abandon(self.open.len() - 1, s, events);
        }
        let Some(group) = self.open.last() else { return self.open(PROGRAM, None, s, events) };
        let is_executable =
            s.kind.is_action() || group_opened_by(s.kind).is_some_and(SyntaxKind::is_construct);
        let expected = match group.kind {
            _ if s.kind == PROCEDURE_LIST_STMT => return,
            _ if group.expects_procedure() => {
                let expected = format!("expected a procedure or `{}`", end_keyword(group.kind));
                self.misplaced(s, events, expected);
                self.lost_header = true;
                return self.open(SUBROUTINE, None, s, events);
            }
            MODULE | SUBMODULE if is_executable => "expected a declaration or `contains`",
            BLOCK_DATA if is_executable => "expected a declaration",
            SELECT_CONSTRUCT if group.divider.is_none() => "expected a branch of the `select`",
            _ if matches!(s.kind, SEQUENCE_STMT | FINAL_STMT) => {
                "expected this in the definition of a type"
            }
            _ if s.kind == ENUMERATOR_STMT => "expected `enum, bind(c)` before this",
            _ => return,
        };
        self.misplaced(s, events, expected.into());
    }

    fn contains(&mut self, s: &mut Parsed, events: &mut Events) {
        let takes_it =
            |it: &Group| it.kind.is_unit() || it.kind == DERIVED_TYPE && it.divider.is_none();
        match self.find(takes_it) {
            Some(index) => self.abandon(index + 1, s, events),
            None => self.open(PROGRAM, None, s, events),
        }
        let Some(group) = self.open.last_mut() else { return };
        if group.kind.is_unit() {
            group.is_indented = None;
        }
        if group.divider.replace(CONTAINS_STMT).is_some() {
            self.misplaced(s, events, "expected a procedure, found a second `contains`".into());
        }
    }

    fn branch(&mut self, s: &mut Parsed, events: &mut Events) {
        let (opening, name) = match s.kind {
            ELSE_IF_STMT | ELSE_STMT => (IF_THEN_STMT, "if (…) then"),
            ELSEWHERE_STMT => (WHERE_CONSTRUCT_STMT, "where"),
            CASE_STMT => (SELECT_CASE_STMT, "select case"),
            TYPE_GUARD_STMT => (SELECT_TYPE_STMT, "select type"),
            _ => (SELECT_RANK_STMT, "select rank"),
        };
        let Some(index) = self.find(|it| it.opening == Some(opening)) else {
            return self.misplaced(s, events, format!("expected `{name}` before this branch"));
        };
        self.abandon(index + 1, s, events);
        if self.open[index].divider.replace(s.kind) == Some(ELSE_STMT) {
            self.misplaced(s, events, "expected `end if` after the `else` branch".into());
            self.open
                .iter_mut()
                .filter(|it| it.kind == IF_CONSTRUCT)
                .for_each(|it| it.excused = true);
        }
    }

    fn end(&mut self, s: &mut Parsed, events: &mut Events) {
        if self.open.is_empty() && matches!(s.ends, None | Some(PROGRAM)) && !self.lenient {
            self.open(PROGRAM, None, s, events);
        }
        let Some(index) = self.group_ended_by(s) else {
            let found = s.ends.map_or("end", end_keyword);
            let unit = self.innermost_unit().filter(|_| s.ends.is_some_and(SyntaxKind::is_unit));
            let message = match self.open.last_mut() {
                Some(group) if unit.is_some() || !group.kind.is_unit() => {
                    group.excused = true;
                    format!("expected `{}`, found `{found}`", end_keyword(group.kind))
                }
                _ => format!("expected a statement, found an `{found}` that closes nothing"),
            };
            self.misplaced(s, events, message);
            if let Some(unit) = unit.filter(|&it| !self.open[it].expects_procedure()) {
                self.abandon(unit + 1, s, events);
                self.close(events);
            }
            return;
        };
        self.abandon(index + 1, s, events);
        // By its indentation this `end` is the outer group's, so blame the inner one if need be.
        if let [.., outer, inner] = &mut self.open[..]
            && outer.kind == inner.kind
            && outer.column == s.column
            && inner.column != s.column
        {
            outer.blame = inner.blame;
        }
        if let Some(label) = self.open[index].terminal.filter(|&it| Some(it) != s.label) {
            self.misplaced(s, events, format!("expected the label {label} on this `end do`"));
        }
        self.close(events);
    }

    fn group_ended_by(&self, s: &Parsed) -> Option<usize> {
        let unit = self.innermost_unit();
        let Some(kind) = s.ends else { return unit };
        if !kind.is_unit() {
            let in_unit = self.find(|it| it.kind == kind);
            let anywhere = || self.open.iter().rposition(|it| it.kind == kind);
            return in_unit.or_else(|| anywhere().filter(|_| kind == INTERFACE));
        }
        let named = self.open.iter().rposition(|it| it.kind == kind);
        let headerless =
            unit.filter(|&it| self.open[it].opening.is_none() && self.open[it].excused);
        match kind.is_procedure() {
            true => headerless.or(named.filter(|&it| Some(it) == unit)),
            false => named.or(headerless),
        }
    }

    fn close(&mut self, events: &mut Events) {
        if let Some(group) = self.open.pop() {
            events.complete(group.marker, group.kind);
        }
    }

    fn end_labelled_loops(&mut self, label: Option<u32>, events: &mut Events) {
        while label.is_some() && self.open.last().is_some_and(|it| it.terminal == label) {
            self.close(events);
        }
    }
}

impl Group {
    fn expects_procedure(&self) -> bool {
        self.kind == INTERFACE || self.kind.is_unit() && self.divider.is_some()
    }

    /// Whether the column of the next statement shows that this group's `end` is missing.
    fn is_left_by(&mut self, next: SyntaxKind, column: usize) -> bool {
        let Some(own) = self.column else { return false };
        if self.kind.is_unit() {
            let is_header =
                matches!(next, SUBROUTINE_STMT | FUNCTION_STMT | SEPARATE_PROCEDURE_STMT);
            if next == END_STMT && self.divider.is_none() && self.is_indented == Some(true) {
                return column < own;
            }
            if self.divider.is_some() && !is_header {
                return false;
            }
            return *self.is_indented.get_or_insert(column > own) && is_header && column <= own;
        }
        if next.is_branch() || matches!(next, END_STMT | CONTAINS_STMT | UNKNOWN_STMT) {
            return column < own;
        }
        next != KERNEL_DO_STMT && *self.is_indented.get_or_insert(column > own) && column <= own
    }

    /// Says whether the missing `end` is now accounted for.
    fn report_missing_end(&self, events: &mut Events) -> bool {
        let message = match (self.terminal, self.opening) {
            _ if self.excused => return true,
            (Some(label), _) => {
                format!("expected a statement with the label {label} to end this loop")
            }
            (None, None) => "expected `end` for the main program that starts here".to_owned(),
            (None, Some(_)) => format!("expected `{}` to close this", end_keyword(self.kind)),
        };
        events.error(self.blame, message);
        true
    }
}
