//! The history of an array in shared memory.
//!
//! Between two barriers most such arrays are only read, or only updated atomically. Those accesses
//! race with nothing before them, so they are set aside whole, and entered only if another kind comes.

use super::{CELLS, Event, Segment, Store, Verdict};
use crate::cpu::finding::Access;
use crate::cpu::lanes::{Mask, Words, span};
use crate::cpu::order::Stamp;
use crate::cpu::request::{Pattern, Request, Run};

const MAX_DEFERRED: usize = 1024;

pub struct SharedHistory {
    segments: Vec<Segment>,
    /// Those that remember an access.
    used: Vec<usize>,
    cells: usize,
    /// It is known that every cell has a value.
    is_all_written: bool,
    /// By [`Access`].
    latest: [Stamp; 3],
    deferred: Vec<Deferred>,
}

struct Deferred {
    /// Of the first lane.
    stamp: Stamp,
    width: usize,
    pattern: Pattern,
    offsets: Words,
}

/// What is set aside stores nothing.
enum NoStore {}

impl Store for NoStore {
    fn changes_nothing(&self, _: usize) -> bool {
        match *self {}
    }

    fn perform(&self, _: Run) {}
}

impl SharedHistory {
    pub fn new(cells: usize) -> SharedHistory {
        let segments = (0..cells.div_ceil(CELLS)).map(|_| Segment::default()).collect();
        let (used, latest, deferred) = Default::default();
        SharedHistory { segments, used, cells, is_all_written: false, latest, deferred }
    }

    pub fn clear(&mut self) {
        self.forget_accesses();
        self.segments.iter_mut().for_each(|it| it.written = 0);
        (self.is_all_written, self.latest) = Default::default();
    }

    fn forget_accesses(&mut self) {
        self.used.drain(..).for_each(|it| self.segments[it].forget_accesses());
        self.deferred.clear();
    }

    /// The first access since a barrier can race with none before it.
    #[inline(never)]
    fn begin_phase(&mut self) {
        if !self.is_all_written && !self.used.is_empty() {
            let all = |index: usize| span(0, (self.cells - CELLS * index).min(CELLS));
            self.is_all_written =
                self.segments.iter().enumerate().all(|it| it.1.written == all(it.0));
        }
        self.forget_accesses();
    }

    #[inline(always)]
    pub fn enter(
        &mut self,
        event: &Event,
        request: &Request,
        store: Option<&impl Store>,
    ) -> Verdict {
        let (offsets, pattern, access) = (request.offsets, request.pattern, event.manner.access);
        let open =
            |kind: Access| Mask::from(!event.is_past(self.latest[kind as usize])) << kind as u8;
        let open = open(Access::Read) | open(Access::Write) | open(Access::Atomic);
        if open == 0 {
            self.begin_phase();
        }
        self.latest[access as usize] = event.now;
        let mut verdict = Verdict::default();
        if event.manner.reads() && !self.is_all_written {
            event.for_each_piece(
                offsets,
                pattern,
                #[inline(always)]
                |piece, followers| {
                    verdict.unset |= self.segments[piece.segment].unset(event, piece, followers)
                },
            );
        }
        let can_wait = open & !(1 << access as u8) == 0
            && (event.reads() || event.manner.reads() && verdict.unset == 0);
        if !self.deferred.is_empty() && (!can_wait || self.deferred.len() == MAX_DEFERRED) {
            self.enter_deferred(event);
        }
        if can_wait {
            let (stamp, width) = (event.now, event.width);
            self.deferred.push(Deferred { stamp, width, pattern, offsets: *offsets });
        } else {
            self.enter_now(event, offsets, pattern, store, &mut verdict);
        }
        verdict
    }

    #[inline(always)]
    fn enter_now(
        &mut self,
        event: &Event,
        offsets: &Words,
        pattern: Pattern,
        store: Option<&impl Store>,
        verdict: &mut Verdict,
    ) {
        event.for_each_piece(
            offsets,
            pattern,
            #[inline(always)]
            |piece, followers| {
                let segment = &mut self.segments[piece.segment];
                if segment.is_blank() {
                    self.used.push(piece.segment);
                }
                segment.enter(event, piece, followers, store, || true, verdict);
            },
        );
    }

    #[inline(never)]
    fn enter_deferred(&mut self, event: &Event) {
        let mut deferred = std::mem::take(&mut self.deferred);
        for &Deferred { stamp, width, pattern, ref offsets } in &deferred {
            let event = Event { now: stamp, manner: event.order.manner(stamp), width, ..*event };
            self.enter_now(&event, offsets, pattern, None::<&NoStore>, &mut Verdict::default());
        }
        deferred.clear();
        self.deferred = deferred;
    }
}
