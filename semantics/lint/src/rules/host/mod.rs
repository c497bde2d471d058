//! A host program against its kernels and its runtime. [`cuf_c::host`] explains the events.

mod byte_count;
mod copy_direction;
mod memory;
pub mod opencl;
mod runtime_calls;
mod use_after_free;
mod wrong_memory;

use cuf_base::diagnostic::{Diagnostic, Rule};
use cuf_base::rules::shared::{ARGUMENT_COUNT, ARGUMENT_MISMATCH, UNDECLARED_NAME};
use cuf_base::workspace::{self, Db, File, host_kind, is_only_host, options};
use cuf_c::host::{Host, misspelt_names};
use cuf_syntax::Language;
use rustc_hash::FxHashSet;

use self::memory::Context;
use super::is_selected;

pub static RULES: &[&Rule] = &[
    &opencl::UNKNOWN_KERNEL,
    &opencl::KERNEL_ARGUMENT,
    &opencl::UNSET_KERNEL_ARGUMENT,
    &opencl::WORK_GROUP_SIZE,
    &opencl::UNSEEN_KERNEL,
    &wrong_memory::WRONG_MEMORY,
    &copy_direction::COPY_DIRECTION,
    &byte_count::BYTE_COUNT,
    &use_after_free::USE_AFTER_FREE,
];

pub fn check(db: &dyn Db, file: File) -> Vec<Diagnostic> {
    let (options, mut found) = (options(db, file), Vec::new());
    let is_python = || host_kind(db, file) == Some(workspace::Host::PyOpenCl);
    let shared =
        [&UNDECLARED_NAME, &ARGUMENT_COUNT, &ARGUMENT_MISMATCH, &cuf_c::rules::INVALID_LAUNCH];
    if options.language.is_fortran() && !is_only_host(db, file)
        || !RULES.iter().chain(&shared).any(|it| is_selected(&options.selection, it))
    {
        return found;
    }
    if !is_python() {
        if !matches!(options.language, Language::Hip | Language::Cuda) {
            return found;
        }
        found = misspelt_names(db, file);
        check_events(&Context::new(db, file, Host::of(db, file)), &mut found);
    }
    opencl::check(db, file, &mut found);
    // A template is seen as it is written, and in each instance.
    let mut seen = FxHashSet::default();
    found.retain(|it| seen.insert((it.rule.code, it.span)));
    found.into_iter().map(|it| it.absolute(db).in_host(db)).collect()
}

fn check_events(cx: &Context<'_>, found: &mut Vec<Diagnostic>) {
    for (at, event) in cx.host.events() {
        let fault = runtime_calls::check(event).or_else(|| opencl::check_size_arrays(event));
        if fault.is_none() {
            found.extend(use_after_free::check(event));
            found.extend(wrong_memory::check(cx, at, event));
            found.extend(copy_direction::check(cx, at, event));
            found.extend(byte_count::check(cx, at, event));
        }
        found.extend(fault);
    }
}
