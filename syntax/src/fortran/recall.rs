//! Takes over the procedures that an edit left alone, so that a keystroke parses one of them.
//!
//! Only a procedure in free form that parsed with no fault is kept, since nothing but its text and
//! a [`Place`] has then decided how it was read. The result is what parsing afresh would give.

use std::sync::Arc;

use super::{SyntaxKind, nesting::Nesting, parser::Parser, reader::Reader};
use crate::{
    TextRange, TextSize,
    preprocess::Sentinels,
    text_range,
    tree::{Checkpoint, Events},
};

/// How many kept procedures are tried at one place. Those before the one that fits were changed.
const LOOKAHEAD: usize = 4;

/// The procedures of a file's last parse, in order.
#[derive(Default)]
pub struct Procedures(Vec<Arc<Procedure>>);

struct Procedure {
    /// Whole lines, with the comments above it. All ranges count from its start.
    text: Box<str>,
    place: Place,
    events: Events<SyntaxKind>,
    trivia: Vec<(SyntaxKind, TextRange)>,
}

#[derive(Clone, Copy, PartialEq)]
struct Place {
    group: SyntaxKind,
    sentinels: Sentinels,
    has_records: bool,
}

/// Where the procedure at hand began.
struct Start {
    offset: usize,
    place: Place,
    events: Checkpoint,
    trivia: usize,
    doubts: usize,
}

/// Goes along with one reading of a text.
pub(super) struct Recall<'a> {
    text: &'a str,
    earlier: &'a [Arc<Procedure>],
    kept: Vec<Arc<Procedure>>,
    start: Option<Start>,
}

impl<'a> Recall<'a> {
    pub(super) fn new(text: &'a str, earlier: &'a Procedures) -> Recall<'a> {
        Recall { text, earlier: &earlier.0, kept: Vec::new(), start: None }
    }

    pub(super) fn finish(self) -> Procedures {
        Procedures(self.kept)
    }

    /// To be called between statements. Says whether it has passed over any procedure.
    pub(super) fn step(
        &mut self,
        reader: &mut Reader<'_>,
        parser: &mut Parser<'_>,
        nesting: &mut Nesting,
    ) -> bool {
        let Some(group) = nesting.holder_of_procedures() else { return false };
        let start = self.start.take();
        let Some(mut offset) = reader.next_line() else { return false };
        let place = Place { group, sentinels: reader.sentinels, has_records: parser.has_records };
        let doubts = nesting.doubts + reader.pastes;
        if let Some(start) = start.filter(|it| it.place == place && it.doubts == doubts)
            && parser.events.holds_only(start.events, SyntaxKind::is_procedure)
        {
            self.keep(&start, offset, reader, parser);
        }
        let first = offset;
        while let Some(known) = self.find(offset, place, nesting) {
            let by = TextSize::new(offset as u32);
            parser.events.append(&known.events, by);
            reader.trivia.extend(known.trivia.iter().map(|&(kind, range)| (kind, range + by)));
            offset += known.text.len();
            parser.broken_column = None;
            nesting.pass_procedure();
            self.kept.push(known.clone());
        }
        reader.position = offset;
        let (events, trivia) = (parser.events.checkpoint(), reader.trivia.len());
        self.start = Some(Start { offset, place, events, trivia, doubts });
        offset > first
    }

    fn keep(&mut self, start: &Start, end: usize, reader: &Reader<'_>, parser: &Parser<'_>) {
        let by = TextSize::new(start.offset as u32);
        let trivia = reader.trivia[start.trivia..].iter().map(|&(kind, range)| (kind, range - by));
        self.kept.push(Arc::new(Procedure {
            text: self.text[start.offset..end].into(),
            place: start.place,
            events: parser.events.since(start.events, by),
            trivia: trivia.collect(),
        }));
    }

    fn find(&mut self, at: usize, place: Place, nesting: &Nesting) -> Option<&'a Arc<Procedure>> {
        let fits = |it: &Arc<Procedure>| {
            it.place == place
                && self.text[at..].starts_with(&*it.text)
                && !nesting.follows_indentation_in(text_range(at, at + it.text.len()))
        };
        let position = self.earlier.iter().take(LOOKAHEAD).position(fits)?;
        let (known, rest) = self.earlier[position..].split_first()?;
        self.earlier = rest;
        Some(known)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fortran::{Parse, parse, parse_again};
    use crate::{Language, Source, SourceForm};

    const SOURCE: &str = "\
#define N 4
subroutine before(a) ! first
  a = 1; a = 2
end
module m
  structure /s/
    integer i
  end structure
contains
  ! About it.
  subroutine first(x)
    if (x > N) then
      call f(x, &
        'a&
        &b')
    end if
  contains
    subroutine inner
      do 10 i = 1, 2
10    continue
    end
  end
  !$acc routine
  function second(y)
    !$ y = r.i
    !$acc parallel &
    !$acc& loop
  end; subroutine third
  end
end
subroutine last
  print *, 1.0d0
end
";

    fn source(text: &str) -> Source<'static> {
        Source::standalone(text, Language::Fortran(SourceForm::Free))
    }

    fn describe(tree: &Parse) -> String {
        format!("{:#?}{}", tree.root(), tree.dump())
    }

    #[test]
    fn only_the_edited_procedure_is_parsed() {
        let (_, old) = parse_again(&source(SOURCE), &Procedures::default());
        let (_, new) = parse_again(&source(&SOURCE.replace("x > N", "x >= N")), &old);
        let shared: Vec<_> = old.0.iter().zip(&new.0).map(|(a, b)| Arc::ptr_eq(a, b)).collect();
        assert_eq!(shared, [true, false, true]);
    }

    #[test]
    fn no_edit_gives_another_tree() {
        let (_, whole) = parse_again(&source(SOURCE), &Procedures::default());
        for at in 0..SOURCE.len() {
            for typed in ["", "z", "&", "'", "\nif (z) then\n", "\nend\n"] {
                let edited = format!("{}{typed}{}", &SOURCE[..at], &SOURCE[at + 1..]);
                let (tree, kept) = parse_again(&source(&edited), &whole);
                assert_eq!(describe(&tree), describe(&parse(&source(&edited))), "{edited}");
                let (undone, _) = parse_again(&source(SOURCE), &kept);
                assert_eq!(undone.dump(), parse(&source(SOURCE)).dump(), "{edited}");
            }
        }
    }
}
