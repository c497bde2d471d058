//! What a rule is, and what it reports.

use cuf_syntax::{FileId, Span};

use crate::workspace::{Db, absolute};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Severity {
    /// The compiler or the hardware would refuse it.
    Error,
    /// It compiles, and is very likely a bug.
    Warning,
    /// Advice, or something we could not see.
    Hint,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Hint => "hint",
        }
    }
}

#[derive(Debug)]
pub struct Rule {
    pub code: &'static str,
    /// A diagnostic may differ from this, where the rule's doc says so.
    pub severity: Severity,
    #[doc(hidden)]
    pub doc_lines: &'static [&'static str],
}

impl Rule {
    /// The rule's doc comment, in Markdown.
    pub fn explanation(&self) -> String {
        self.doc_lines
            .iter()
            .flat_map(|line| [line.strip_prefix(' ').unwrap_or(line), "\n"])
            .collect()
    }

    /// The first paragraph of the explanation, on one line.
    pub fn summary(&self) -> String {
        let lines = self.doc_lines.iter().map(|line| line.trim());
        let prose = lines.skip_while(|line| line.is_empty() || line.starts_with('#'));
        prose.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
    }
}

impl PartialEq for Rule {
    fn eq(&self, other: &Rule) -> bool {
        self.code == other.code
    }
}

impl Eq for Rule {}

/// Declares a [`Rule`]. Its doc comment is what `--explain` prints and `docs/rules.md` holds.
///
/// ```text
/// declare_rule! {
///     /// ## What it does
///     /// Finds barriers that only some threads of a block reach.
///     pub DIVERGENT_BARRIER: "divergent-barrier", Warning
/// }
/// ```
#[macro_export]
macro_rules! declare_rule {
    ($(#[doc = $doc:literal])+ $visibility:vis $name:ident: $code:literal, $severity:ident $(,)? $(;)?) => {
        $(#[doc = $doc])+
        $visibility static $name: $crate::diagnostic::Rule = $crate::diagnostic::Rule {
            code: $code,
            severity: $crate::diagnostic::Severity::$severity,
            doc_lines: &[$($doc),+],
        };
    };
}
pub use declare_rule;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Diagnostic {
    pub rule: &'static Rule,
    pub severity: Severity,
    pub span: Span,
    pub message: String,
    pub labels: Vec<Label>,
    /// What to do about it.
    pub help: Option<String>,
    pub fixes: Vec<Fix>,
}

/// A related place.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Label {
    pub span: Span,
    pub message: String,
}

impl Diagnostic {
    pub fn new(rule: &'static Rule, span: Span, message: impl Into<String>) -> Diagnostic {
        let (severity, message) = (rule.severity, message.into());
        Diagnostic {
            rule,
            severity,
            span,
            message,
            labels: Vec::new(),
            help: None,
            fixes: Vec::new(),
        }
    }

    pub fn severity(mut self, severity: Severity) -> Diagnostic {
        self.severity = severity;
        self
    }

    pub fn label(mut self, span: Span, message: impl Into<String>) -> Diagnostic {
        self.labels.push(Label { span, message: message.into() });
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Diagnostic {
        self.help = Some(help.into());
        self
    }

    pub fn fix(mut self, fix: Fix) -> Diagnostic {
        self.fixes.push(fix);
        self
    }

    /// With each of its places in a file, and none relative to an item.
    pub fn absolute(mut self, db: &dyn Db) -> Diagnostic {
        self.spans_mut().for_each(|it| *it = absolute(db, *it));
        self
    }

    /// Moves the places in a program that stands in a string to the file of that string.
    pub fn in_host(mut self, db: &dyn Db) -> Diagnostic {
        self.fixes.retain(|fix| {
            fix.edits.iter().all(|it| crate::workspace::suits_host(db, it.span, &it.text))
        });
        self.spans_mut().for_each(|it| *it = crate::workspace::in_host(db, *it));
        self
    }

    /// Its own place, and those of its labels and edits.
    pub fn spans_mut(&mut self) -> impl Iterator<Item = &mut Span> {
        let labels = self.labels.iter_mut().map(|it| &mut it.span);
        let edits = self.fixes.iter_mut().flat_map(|it| &mut it.edits).map(|it| &mut it.span);
        labels.chain(edits).chain([&mut self.span])
    }

    /// The message and then the help, for editors and formats that show one text.
    pub fn text(&self) -> String {
        match &self.help {
            Some(help) => format!("{}\nhelp: {help}", self.message),
            None => self.message.clone(),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fix {
    pub title: String,
    pub edits: Vec<Edit>,
    /// If the fix is no guess: the files whose text shows the fault, and that this is its one remedy.
    pub evidence: Option<Vec<FileId>>,
    /// No build can break, so `--fix` applies it. Rules never set this: `cuf_lint::check` does, if
    /// the evidence holds in every build.
    pub is_safe: bool,
}

impl Fix {
    /// A fix that the editor offers, and that `--unsafe-fixes` may apply.
    pub fn suggested(title: impl Into<String>, edits: impl IntoIterator<Item = Edit>) -> Fix {
        let edits = edits.into_iter().collect();
        Fix { title: title.into(), edits, evidence: None, is_safe: false }
    }
}

/// Replaces a span, which may be empty. `text` ends lines with `\n`, whatever the file does.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Edit {
    pub span: Span,
    pub text: String,
}

impl Edit {
    pub fn new(span: Span, text: impl Into<String>) -> Edit {
        Edit { span, text: text.into() }
    }

    /// The new text, with the line ends of the place that it goes into.
    pub fn text_for(&self, file_text: &str) -> String {
        let (above, below) =
            file_text.split_at(file_text.floor_char_boundary(self.span.range.start().into()));
        let end = self
            .text
            .contains('\n')
            .then(|| below.find('\n').map(|it| above.len() + it).or_else(|| above.rfind('\n')));
        let has_crlf = end.flatten().is_some_and(|end| file_text[..end].ends_with('\r'));
        if has_crlf { self.text.replace('\n', "\r\n") } else { self.text.clone() }
    }
}
