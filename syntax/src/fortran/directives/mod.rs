//! The directives and clauses of OpenACC and OpenMP, as data.
//!
//! The grammar, the checks, completion and hover all read these rows.

mod table;

use std::sync::LazyLock;

use bitflags::bitflags;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum DirectiveFamily {
    OpenAcc,
    OpenMp,
    /// `!dir$` and the other vendors' sentinels, which have no table.
    Compiler,
}

impl DirectiveFamily {
    /// Those that have regions.
    pub const PARALLEL: [DirectiveFamily; 2] = [DirectiveFamily::OpenAcc, DirectiveFamily::OpenMp];

    /// `sentinel` starts with the mark of a comment.
    pub fn of(sentinel: &[u8]) -> DirectiveFamily {
        let is_spelt = |it: &DirectiveFamily| {
            sentinel
                .get(1..5)
                .is_some_and(|word| word.eq_ignore_ascii_case(&it.sentinel().as_bytes()[1..]))
        };
        Self::PARALLEL.into_iter().find(is_spelt).unwrap_or(DirectiveFamily::Compiler)
    }

    pub fn sentinel(self) -> &'static str {
        match self {
            DirectiveFamily::OpenAcc => "!$acc",
            DirectiveFamily::OpenMp => "!$omp",
            DirectiveFamily::Compiler => "!dir$",
        }
    }

    /// What a compiler defines when it reads the family.
    pub fn macro_name(self) -> &'static str {
        match self {
            DirectiveFamily::OpenAcc => "_OPENACC",
            DirectiveFamily::OpenMp => "_OPENMP",
            DirectiveFamily::Compiler => "",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            DirectiveFamily::OpenAcc => "OpenACC",
            DirectiveFamily::OpenMp => "OpenMP",
            DirectiveFamily::Compiler => "compiler",
        }
    }

    pub fn table(self) -> &'static Table {
        static OPENACC: LazyLock<Table> =
            LazyLock::new(|| table::read(include_str!("openacc.txt")));
        static OPENMP: LazyLock<Table> = LazyLock::new(|| table::read(include_str!("openmp.txt")));
        static NONE: Table = Table { directives: Vec::new(), clauses: &[] };
        match self {
            DirectiveFamily::OpenAcc => &OPENACC,
            DirectiveFamily::OpenMp => &OPENMP,
            DirectiveFamily::Compiler => &NONE,
        }
    }
}

pub struct Table {
    /// The longest names come first.
    pub directives: Vec<DirectiveSpec>,
    pub clauses: &'static [ClauseSpec],
}

impl Table {
    /// `words` are in lower case.
    pub fn directive<'w>(
        &self,
        words: impl Iterator<Item = &'w str> + Clone,
    ) -> Option<&DirectiveSpec> {
        let length = words.clone().map(|it| it.len() + 1).sum();
        let mut as_long = self.directives.iter().filter(|it| it.written.len() + 1 == length);
        as_long.find(|it| it.written.split(' ').eq(words.clone()))
    }

    /// The clause as `directive` has it, or else as any other does.
    pub fn clause(
        &self,
        directive: Option<&DirectiveSpec>,
        name: &[u8],
    ) -> Option<&'static ClauseSpec> {
        let own = directive.into_iter().flat_map(|it| &it.clauses).map(|it| it.spec);
        own.chain(self.clauses).find(|it| it.names.iter().any(|it| it.as_bytes() == name))
    }
}

#[derive(Debug, Clone)]
pub struct DirectiveSpec {
    /// With one blank between its words: `enter data`, `parallel loop`.
    pub name: &'static str,
    /// Differs from `name` in a spelling that only nvfortran reads.
    pub written: &'static str,
    /// The directives that it combines, outermost first, or only itself.
    pub leaves: Vec<&'static str>,
    pub extent: Extent,
    pub traits: DirectiveTraits,
    /// What may follow its name in parentheses.
    pub argument: Option<&'static ClauseSpec>,
    pub clauses: Vec<Allowed>,
    /// Of each set, one clause at most may appear.
    pub exclusive: Vec<Vec<&'static str>>,
    /// One sentence or two for each of `leaves`.
    pub docs: Vec<&'static str>,
}

impl DirectiveSpec {
    /// What follows `end` in the directive that closes it.
    pub fn end_name(&self) -> &'static str {
        self.name.strip_prefix("begin ").unwrap_or(self.name)
    }

    /// The clauses that it takes, or that its `end` does.
    pub fn allowed(&self, is_end: bool) -> impl Iterator<Item = &Allowed> {
        self.clauses.iter().filter(move |it| (it.standing == Standing::OnEnd) == is_end)
    }
}

impl PartialEq for DirectiveSpec {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

/// The code that a directive applies to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// None: it is executed where it stands.
    Alone,
    /// None: it stands among the declarations.
    Declaration,
    /// None, and it may stand in either part of a unit.
    Anywhere,
    /// All up to its `end`.
    Block,
    /// The next loop. Its `end` is optional.
    Loop,
    /// The next statement, or all up to an `end` that follows closely.
    Statement,
}

#[derive(Debug, Clone, Copy)]
pub struct Allowed {
    pub spec: &'static ClauseSpec,
    pub standing: Standing,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Optional,
    /// The directive needs one of the clauses that stand so.
    Required,
    /// The specification does not allow it, but nvfortran does.
    Tolerated,
    OnEnd,
}

#[derive(Debug)]
pub struct ClauseSpec {
    /// Its name, then older spellings.
    pub names: Vec<&'static str>,
    pub form: Form,
    pub traits: ClauseTraits,
    /// The modifiers, operators or keywords that it takes.
    pub words: Vec<&'static str>,
    pub doc: &'static str,
}

impl PartialEq for ClauseSpec {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

/// What stands in a clause's parentheses.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    None,
    /// `if(target: n > 0)`
    Condition,
    /// `vector(length: 128)`
    Integer,
    /// `gang(4, static: *)`
    Integers,
    /// `collapse(force: 2)`
    Constant,
    /// `map(always, to: a(1:n), /block/)`
    Variables,
    /// `reduction(+: a, b)`
    Reduction,
    /// `linear(i, j: 2)`
    Stepped,
    /// `routine(f)`. In OpenMP the list may hold variables too.
    Procedures,
    /// `default(none)`
    Word,
    /// `defaultmap(tofrom: scalar)`
    Words,
    /// `schedule(monotonic: dynamic, 4)`
    Schedule,
    /// A grammar of its own, in which names are only looked up.
    Unread,
    /// The same, where the words outside inner parentheses are those of a directive.
    Nested,
}

impl Form {
    pub fn lists_names(self) -> bool {
        matches!(self, Form::Variables | Form::Reduction | Form::Stepped | Form::Procedures)
    }
}

bitflags! {
    #[derive(Debug, Clone, Copy, PartialEq, Eq)]
    pub struct DirectiveTraits: u8 {
        /// Its region runs on the device.
        const OFFLOAD = 1;
        /// It cannot stand in such a region.
        const HOST_ONLY = 1 << 1;
    }

    #[derive(Debug, Clone, Copy, PartialEq, Eq)]
    pub struct ClauseTraits: u16 {
        /// It may appear once, or once for each `device_type`.
        const ONCE = 1;
        /// It needs no parentheses.
        const OPTIONAL = 1 << 1;
        /// It may follow `device_type`.
        const PER_DEVICE = 1 << 2;
        /// It takes other words than those listed.
        const OPEN = 1 << 3;
        /// It gives its variables room on the device.
        const MAPS = 1 << 4;
        /// It says where its variables are, and moves nothing.
        const LOCATES = 1 << 5;
        const TO_DEVICE = 1 << 6;
        const TO_HOST = 1 << 7;
        const DEVICE_ADDRESS = 1 << 8;
        const PRIVATE = 1 << 9;
        const FIRSTPRIVATE = 1 << 10;
        const LASTPRIVATE = 1 << 11;
        const SHARED = 1 << 12;
        const REDUCES = 1 << 13;
    }
}
