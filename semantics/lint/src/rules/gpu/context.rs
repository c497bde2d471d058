//! What a kernel's rules share, and how they word threads and elements.

use cuf_base::diagnostic::{Diagnostic, Edit, Rule};
use cuf_base::workspace::source;
use cuf_base::workspace::{Db, File, text_of, whole_lines};
use cuf_ir::analysis::{Scenario, Site, Subject, Thread};
use cuf_ir::flow::{Launch, Shape};
use cuf_ir::{KernelInfo, Value};
use cuf_syntax::lexical::{self, Sentinel};
use cuf_syntax::{Language, Span, TextRange, TextSize};

pub struct Context<'a> {
    pub db: &'a dyn Db,
    pub file: File,
    pub info: &'a KernelInfo,
    pub subject: &'a Subject<'a>,
    pub launches: &'a [(File, Shape)],
    pub scenarios: Vec<Scenario>,
    pub diagnostics: Vec<Diagnostic>,
}

impl<'a> Context<'a> {
    pub fn new(
        db: &'a dyn Db,
        file: File,
        info: &'a KernelInfo,
        subject: &'a Subject<'a>,
        launches: &'a [(File, Shape)],
    ) -> Context<'a> {
        // A loop's shape has just one thread, which serves only for its bounds.
        let scenarios =
            subject.scenarios(launches.iter().map(|it| &it.1).filter(|_| !info.is_loop));
        Context { db, file, info, subject, launches, scenarios, diagnostics: Vec::new() }
    }

    pub fn language(&self) -> Language {
        self.subject.kernel.language
    }

    /// One of its launches, if that is in its own file. Others' places would tie it to their edits.
    pub fn launch_with(&self, file: File, shape: &Shape) -> Option<&'a Launch> {
        let mut own = (file == self.file).then(|| crate::launches::in_file(self.db, file))?.iter();
        own.find(|it| it.shape == *shape && it.kernel.is(file.id(self.db), self.info))
    }

    pub fn name_of(&self, file: File) -> String {
        file.path(self.db).file_name().unwrap_or_default().display().to_string()
    }

    /// Whether a place is in the kernel's own file.
    pub fn is_in_file(&self, span: Span) -> bool {
        self.db.file(span.file) == self.db.file(self.info.span.file)
    }

    /// A diagnostic at an instruction; at the call that leads to it, if it is in another file.
    pub fn diagnostic(
        &self,
        rule: &'static Rule,
        inst: Value,
        message: impl Into<String>,
    ) -> Diagnostic {
        let inst = &self.subject.function[inst];
        let calls = || self.subject.function.call_stack(inst.call_site);
        let is_here = |span: Span| self.is_in_file(span);
        match (calls().find(|call| is_here(call.span)), calls().last()) {
            (Some(call), _) if !is_here(inst.span) => {
                Diagnostic::new(rule, call.span, message).label(inst.span, "the call leads here")
            }
            (_, Some(call)) => Diagnostic::new(rule, inst.span, message)
                .label(call.span, format!("reached from `{}` by this call", self.info.name)),
            _ => Diagnostic::new(rule, inst.span, message),
        }
    }

    /// "thread 2", "thread (2, 1) of block (1, 2)" or "work-item 1 of group 0".
    pub fn thread(&self, scenario: &Scenario, thread: Thread, with_block: bool) -> String {
        if self.info.is_loop {
            return "an iteration".to_owned();
        }
        let is_opencl = self.language() == Language::OpenCl;
        let (noun, group) = if is_opencl { ("work-item", "group") } else { ("thread", "block") };
        let first = u32::from(self.subject.is_fortran());
        let index = tuple(thread.index.map(|it| it + first), scenario.block);
        match with_block {
            true => format!(
                "{noun} {index} of {group} {}",
                tuple(thread.block.map(|it| it + first), scenario.grid)
            ),
            false => format!("{noun} {index}"),
        }
    }

    pub fn threads(&self) -> &'static str {
        match self.language() {
            _ if self.info.is_loop => "iterations",
            Language::OpenCl => "work-items",
            _ => "threads",
        }
    }

    /// `s(2)` or `s[1]`; the words of the source where the subscripts are made up.
    pub fn element(&self, scenario: &Scenario, site: &Site, subscripts: &[i64]) -> String {
        const MAX_QUOTED: usize = 40;
        let name = self.subject.name(site);
        let written = source(self.db, self.subject.span(site));
        let numbers = subscripts.iter().map(i64::to_string).collect::<Vec<_>>();
        // A loop's bounds are unknown, and get values that no user would recognise.
        let is_arbitrary = self.info.is_loop && subscripts.iter().any(|it| it.abs() > 100_000);
        if subscripts.is_empty()
            || is_arbitrary
            || !self.subject.has_exact_subscripts(scenario, site)
        {
            let is_access = written.len() <= MAX_QUOTED
                && written.trim_start_matches('*').starts_with(&*name)
                && !written.contains(['\n', '=']);
            format!("`{}`", if is_access { written } else { &name })
        } else if self.subject.is_fortran() {
            format!("`{name}({})`", numbers.join(", "))
        } else {
            format!("`{name}[{}]`", numbers.join("]["))
        }
    }

    pub fn barrier(&self) -> &'static str {
        match self.language() {
            Language::Fortran(_) => "call syncthreads()",
            Language::OpenCl => "barrier(CLK_LOCAL_MEM_FENCE);",
            Language::Hip | Language::Cuda => "__syncthreads();",
        }
    }
}

/// As many coordinates as `sizes` has dimensions.
fn tuple(place: [u32; 3], sizes: [u32; 3]) -> String {
    let rank = sizes.iter().rposition(|&size| size > 1).unwrap_or(0) + 1;
    let numbers: Vec<String> = place[..rank].iter().map(u32::to_string).collect();
    if rank == 1 { numbers.concat() } else { format!("({})", numbers.join(", ")) }
}

/// "256" or "32 × 8".
pub fn sizes<T: Copy + Into<i64>>(sizes: [T; 3]) -> String {
    let sizes = sizes.map(Into::into);
    let rank = sizes.iter().rposition(|&size| size != 1).unwrap_or(0) + 1;
    sizes[..rank].iter().map(i64::to_string).collect::<Vec<_>>().join(" × ")
}

/// The line on which a span starts.
pub fn line_of(db: &dyn Db, span: Span) -> Span {
    whole_lines(db, part_of(span, 0..0))
}

/// The bytes `range` of a span.
pub fn part_of(span: Span, range: std::ops::Range<usize>) -> Span {
    let at = |offset: usize| span.range.start() + TextSize::new(offset as u32);
    Span::new(span.file, TextRange::new(at(range.start), at(range.end)))
}

/// Puts a statement on a new line above `span`, if a statement of a block surely starts its line.
pub fn insert_above(db: &dyn Db, language: Language, span: Span, statement: &str) -> Option<Edit> {
    let line = line_of(db, span);
    let written = source(db, line);
    let above = &text_of(db, span.file)[..line.range.start().into()];
    let previous = lexical::lines_upward(above, language).find(|it| it.has_code())?;
    let indent = &written[..written.len() - written.trim_start().len()];
    let starts_statement = match language {
        Language::Fortran(cuf_syntax::SourceForm::Fixed) => indent.len() >= 6,
        Language::Fortran(_) => !previous.is_open,
        _ => !previous.is_open && !previous.is_preprocessor,
    };
    // A directive must stay with the statement below it.
    let continues = previous.sentinel == Some(Sentinel::CudaDirective)
        || written.trim_start().to_ascii_lowercase().starts_with("else");
    (starts_statement && !continues)
        .then(|| Edit::new(part_of(line, 0..0), format!("{indent}{statement}\n")))
}
