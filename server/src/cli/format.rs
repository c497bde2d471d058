//! The `cuf-fmt` command.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use clap::Parser;
use cuf_base::wording::count;
use cuf_base::workspace::{Db, File, FormatSettings, paths};
use rayon::prelude::*;

use super::report::{printable, relative_path};
use super::rewrite::{Draft, Originals, diff, save};
use super::shared::{SharedArgs, read_stdin};
use super::{Outcome, execute, log, print, print_source};
use crate::ide::formatting::{self, Refusal};

/// Formats free-form Fortran in place, with CUDA, directives and the preprocessor.
///
/// Exit status: 0 if all is well, 1 for a syntax error or, with --check or --diff, a file that
/// would change, 2 for bad usage or settings.
#[derive(Debug, Parser)]
#[command(name = "cuf-fmt", version)]
struct Args {
    /// Files and folders to format, or - for standard input [default: the current folder]
    paths: Vec<PathBuf>,
    /// Name the files that would change, and change none
    #[arg(long)]
    check: bool,
    /// Print the changes as a diff, and make none
    #[arg(long)]
    diff: bool,
    /// Format standard input as if it were this file, and print the result
    #[arg(long, value_name = "NAME")]
    stdin_filename: Option<PathBuf>,
    /// Threads to format with [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    #[command(flatten)]
    style: FormatSettings,
    #[command(flatten)]
    shared: SharedArgs,
}

enum Done {
    Unchanged,
    /// With what there is to print of it.
    Changed(Vec<u8>),
    Refused(Refusal),
    Failed(String),
}

pub fn main() -> ExitCode {
    let args = Args::parse();
    execute(|| run(args))
}

fn run(mut args: Args) -> anyhow::Result<Outcome> {
    args.shared.settings.format = args.style.clone();
    let stdin = args.stdin_filename.is_some().then(read_stdin).transpose()?;
    let input = args.stdin_filename.as_deref().zip(stdin.as_deref());
    let (db, files) = args.shared.open_inputs(&args.paths, input)?;
    let here = [".".into()];
    let originals = Originals::new(if args.paths.is_empty() { &here } else { &args.paths }, stdin);
    let pool = crate::threads::pool(args.threads).build().context("cannot start threads")?;
    let each = files.par_iter().with_max_len(4).map_with(db.clone(), |db, &file| {
        format(&args, db, &originals, file).unwrap_or_else(Done::Failed)
    });
    let done: Vec<Done> = pool.install(|| each.collect());
    if let Some(stdin) = originals.stdin.as_ref().filter(|_| !args.only_shows())
        && !matches!(done[..], [Done::Changed(_)])
    {
        print_source(stdin)?;
    }
    let outcome = report(&args, &db, &files, &done)?;
    // Freeing every memo would only delay the exit.
    std::mem::forget(db);
    Ok(outcome)
}

impl Args {
    fn only_shows(&self) -> bool {
        self.check || self.diff
    }
}

fn format(args: &Args, db: &dyn Db, originals: &Originals, file: File) -> Result<Done, String> {
    let edits = match formatting::file(db, file) {
        Ok(edits) if edits.is_empty() => return Ok(Done::Unchanged),
        Ok(_) if args.check && !args.diff => return Ok(Done::Changed(Vec::new())),
        Ok(edits) => edits,
        Err(refusal) => return Ok(Done::Refused(refusal)),
    };
    let draft = originals.draft(db, file).map_err(|why| format!("it {why}"))?;
    let fixed = draft.edited(cuf_base::workspace::text(db, file), &Vec::from_iter(&edits));
    let draft = Draft { fixed, ..draft };
    Ok(Done::Changed(match originals.stdin {
        _ if args.diff => diff::unified(file.path(db), &draft),
        Some(_) => draft.fixed,
        None => {
            save::save(file.path(db), &draft)
                .map_err(|error| format!("cannot write it: {error}"))?;
            Vec::new()
        }
    }))
}

fn report(args: &Args, db: &dyn Db, files: &[File], done: &[Done]) -> anyhow::Result<Outcome> {
    let named: Vec<PathBuf> = args.paths.iter().map(|it| paths::normalize(it)).collect();
    let (mut changed, mut unchanged, mut fixed_form, mut refused) = (0, 0, 0, 0);
    let mut outcome = Outcome::Clean;
    for (&file, done) in files.iter().zip(done) {
        let name = || printable(&relative_path(db, file)).to_string();
        let is_named =
            || args.stdin_filename.is_some() || named.iter().any(|it| it == file.path(db));
        match done {
            Done::Unchanged => unchanged += 1,
            Done::Changed(text) => {
                changed += 1;
                match args.check && !args.diff {
                    true => print(format!("Would reformat {}\n", name()))?,
                    false => print_source(text)?,
                }
            }
            Done::Refused(Refusal::NotFortran) if !is_named() => {}
            Done::Refused(Refusal::FixedForm) if !is_named() => fixed_form += 1,
            Done::Refused(refusal) => {
                refused += 1;
                log(format_args!("{}: not formatted: {}", name(), printable(&refusal.to_string())));
                if matches!(refusal, Refusal::Broken(..) | Refusal::Unreadable(_)) {
                    outcome = outcome.max(Outcome::Findings);
                }
            }
            Done::Failed(why) => {
                refused += 1;
                log(format_args!("error: {}: not formatted: {why}", name()));
                outcome = Outcome::Failed;
            }
        }
    }
    if args.stdin_filename.is_none() {
        let verb = if args.only_shows() { "Would reformat" } else { "Reformatted" };
        let others = [
            (unchanged, "already formatted"),
            (fixed_form, "left alone in fixed form"),
            (refused, "not formatted"),
        ];
        let others = others.iter().filter(|it| it.0 > 0).map(|(n, what)| format!(", {n} {what}"));
        log(format_args!("{verb} {}{}.", count(changed, "file"), others.collect::<String>()));
    }
    Ok(if changed > 0 && args.only_shows() { outcome.max(Outcome::Findings) } else { outcome })
}
