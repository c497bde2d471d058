//! Streams and events. They order nothing, since all work is done at once, but are checked.

use std::cell::Cell;
use std::time::Instant;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Runtime;
use super::actual::write_real;
use super::call::{Arguments, Failure, Handler};
use super::device::INVALID_HANDLE;

/// Below it are the default streams: 0, the legacy one and the thread's.
const FIRST_HANDLE: i64 = 0x100;
const DISABLE_TIMING: i64 = 2;

thread_local! {
    static DEFAULT: Cell<i64> = const { Cell::new(0) };
}

#[derive(Default)]
pub struct Streams {
    created: i64,
    live: FxHashSet<i64>,
    events: FxHashMap<i64, Event>,
    /// The default streams of arrays, by their addresses.
    of_arrays: FxHashMap<usize, i64>,
}

struct Event {
    is_timed: bool,
    recorded: Option<Instant>,
}

impl Streams {
    pub fn new_handle(&mut self) -> i64 {
        self.created += 1;
        FIRST_HANDLE + self.created
    }

    pub fn is_valid(&self, stream: i64) -> bool {
        (0..=2).contains(&stream) || self.live.contains(&stream)
    }

    /// The default stream if the argument is absent.
    fn stream(&self, args: &Arguments, index: usize) -> Result<i64, Failure> {
        Some(args.integer(index).unwrap_or(0))
            .filter(|&it| self.is_valid(it))
            .ok_or(Failure::Cuda(INVALID_HANDLE))
    }

    fn event(&mut self, args: &Arguments, index: usize) -> Result<&mut Event, Failure> {
        self.events.get_mut(&args.integer(index)?).ok_or(Failure::Cuda(INVALID_HANDLE))
    }
}

pub fn handler(name: &str) -> Option<Handler> {
    Some(match name {
        "cudastreamcreate" | "cudastreamcreatewithflags" | "cudastreamcreatewithpriority" => {
            |it, args| {
                let handle = it.streams.new_handle();
                it.streams.live.insert(handle);
                args.set(0, handle)
            }
        }
        "cudastreamdestroy" => |it, args| {
            it.streams
                .live
                .remove(&args.integer(0)?)
                .then_some(0)
                .ok_or(Failure::Cuda(INVALID_HANDLE))
        },
        "cudastreamsynchronize" | "cudastreamquery" | "cudastreamattachmemasync" => {
            |it, args| it.streams.stream(args, 0).and(it.errors.of_work())
        }
        "cudastreamwaitevent" => {
            |it, args| it.streams.stream(args, 0).and(it.streams.event(args, 1)).map(|_| 0)
        }
        "cudaforsetdefaultstream" | "set_thread_stream" | "set_array_stream" => set_default,
        "cudaforgetdefaultstream" | "get_thread_stream" | "get_array_stream" => |it, args| {
            let own = args.get(0).ok().and_then(|array| it.streams.of_arrays.get(&array.base));
            Ok(own.copied().unwrap_or(DEFAULT.get()))
        },

        "cudaeventcreate" | "cudaeventcreatewithflags" => |it, args| {
            let handle = it.streams.new_handle();
            let is_timed = args.integer(1).unwrap_or(0) & DISABLE_TIMING == 0;
            it.streams.events.insert(handle, Event { is_timed, recorded: None });
            args.set(0, handle)
        },
        "cudaeventdestroy" => |it, args| {
            it.streams
                .events
                .remove(&args.integer(0)?)
                .map(|_| 0)
                .ok_or(Failure::Cuda(INVALID_HANDLE))
        },
        "cudaeventrecord" | "cudaeventrecordwithflags" => |it, args| {
            it.streams.stream(args, 1)?;
            it.streams.event(args, 0)?.recorded = Some(Instant::now());
            it.errors.of_work()
        },
        "cudaeventsynchronize" | "cudaeventquery" => {
            |it, args| it.streams.event(args, 0).and(it.errors.of_work())
        }
        "cudaeventelapsedtime" => |it, args| {
            let mut time = |index| {
                let event = it.streams.event(args, index)?;
                event.recorded.filter(|_| event.is_timed).ok_or(Failure::Cuda(INVALID_HANDLE))
            };
            let (start, end, result) = (time(1)?, time(2)?, args.get(0)?);
            let seconds = (end - start).as_secs_f64() - (start - end).as_secs_f64();
            write_real(result.base, result.element_bytes, 1000.0 * seconds);
            Ok(0)
        },
        _ => return None,
    })
}

pub fn set_default(runtime: &mut Runtime, args: &Arguments) -> Result<i64, Failure> {
    let stream = runtime.streams.stream(args, args.len().saturating_sub(1))?;
    match args.len() {
        1 => DEFAULT.set(stream),
        _ => _ = runtime.streams.of_arrays.insert(args.get(0)?.base, stream),
    }
    Ok(0)
}
