//! The `cuf-check` command.

mod configurations;
mod fix;
mod hosts;
mod init;
mod parallel;
#[cfg(test)]
mod rule_tests;
mod schedule;
mod summary;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, anyhow};
use clap::{CommandFactory, Parser};
use cuf_base::diagnostic::{Diagnostic, Severity};
use cuf_base::rules::common::INTERNAL_ERROR;
use cuf_base::wording::count;
use cuf_base::workspace::{self, Database, Db, File};
use cuf_lint::rules;

use self::configurations::Configurations;
use self::fix::Fixer;
use self::parallel::Checker;
use super::report::{Format, wants_colour};
use super::shared::{SharedArgs, files_under, read_stdin};
use super::{Outcome, execute, log, log_styled, print, print_source};

/// Checks CUDA Fortran, OpenCL C, HIP and CUDA C, with no compiler and no GPU.
///
/// Exit status: 0 if all is well, 1 for errors or warnings, 2 for bad usage or settings.
#[derive(Debug, Parser)]
#[command(name = "cuf-check", version)]
struct Args {
    /// Files and folders to check, or - for standard input [default: the current folder]
    paths: Vec<PathBuf>,
    /// How to print diagnostics
    #[arg(long, value_name = "FORMAT", default_value = "full")]
    output_format: Format,
    /// Report only these: rule codes, error, warning, hint or all
    #[arg(long, value_name = "CODES", value_delimiter = ',')]
    select: Vec<String>,
    /// Do not report these
    #[arg(long, value_name = "CODES", value_delimiter = ',')]
    ignore: Vec<String>,
    /// Apply the fixes that can break no build
    #[arg(long)]
    fix: bool,
    /// Print those fixes as a diff, and change no file
    #[arg(long)]
    diff: bool,
    /// With --fix or --diff, also take the likeliest guess, such as the nearest spelling
    #[arg(long)]
    unsafe_fixes: bool,
    /// Print what a rule finds and how to mend it
    #[arg(long, value_name = "CODE")]
    explain: Option<String>,
    /// Check standard input as if it were this file
    #[arg(long, value_name = "NAME")]
    stdin_filename: Option<PathBuf>,
    /// Print how often each rule fires, in place of the diagnostics
    #[arg(long)]
    statistics: bool,
    /// Threads to check with [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Exit with 0 even if there are findings
    #[arg(long)]
    exit_zero: bool,
    /// Write a starting cuf.toml in the current folder
    #[arg(long, conflicts_with = "paths")]
    init: bool,
    /// With --init, take the settings from a saved `make -n -B` or verbose build
    #[arg(long, value_name = "FILE", requires = "init")]
    build_log: Option<PathBuf>,
    /// Print completions for a shell
    #[arg(long, value_name = "SHELL")]
    completions: Option<clap_complete::Shell>,
    #[command(flatten)]
    shared: SharedArgs,
}

pub fn main() -> ExitCode {
    let args = Args::parse();
    execute(|| run(args))
}

fn run(mut args: Args) -> anyhow::Result<Outcome> {
    if let Some(code) = &args.explain {
        let rule = rules::CATALOG.find(code).map_err(|message| anyhow!(message))?;
        print(format!("# {} ({})\n\n{}", rule.code, rule.severity.name(), rule.explanation()))?;
        return Ok(Outcome::Clean);
    }
    if let Some(shell) = args.completions {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut Args::command(), "cuf-check", &mut script);
        print(script)?;
        return Ok(Outcome::Clean);
    }
    if args.init {
        init::write_settings(
            &args.shared,
            args.build_log.as_deref(),
            &Checker::new(args.threads)?,
        )?;
        return Ok(Outcome::Clean);
    }
    args.shared.settings.select = args.select.iter().map(|code| code.trim().to_owned()).collect();
    args.shared.settings.ignore = args.ignore.iter().map(|code| code.trim().to_owned()).collect();
    args.shared.settings.hides_hints = args.output_format.is_text() && !args.fix && !args.diff;
    let stdin = args.stdin_filename.is_some().then(read_stdin).transpose()?;
    let (mut db, mut files) = args
        .shared
        .open_inputs(&args.paths, args.stdin_filename.as_deref().zip(stdin.as_deref()))?;
    if args.paths.is_empty() && stdin.is_none() {
        args.paths.push(".".into());
    }
    let configurations = Configurations::of(&db);
    let checker = Checker::new(args.threads).context("cannot start threads")?;
    files.extend(hosts::under(&db, &checker, &args.paths, &files));
    if stdin.is_none() && configurations.are_several() {
        configurations.each(&mut db, |db| files.extend(files_under(db, &args.paths)));
    }
    files.sort_by_cached_key(|file| workspace::paths::InOrder::new(file.path(&db)));
    files.dedup();
    let outcome = check(&args, &checker, &configurations, &mut db, &files, stdin)?;
    // Freeing every memo would only delay the exit.
    std::mem::forget(db);
    Ok(if args.exit_zero && outcome == Outcome::Findings { Outcome::Clean } else { outcome })
}

fn check(
    args: &Args,
    checker: &Checker,
    configurations: &Configurations,
    db: &mut Database,
    files: &[File],
    stdin: Option<Vec<u8>>,
) -> anyhow::Result<Outcome> {
    let (mut diagnostics, mut unseen) = configurations.check(checker, db, files);
    // With a fixed source on standard output, the report goes to standard error.
    let prints_source = args.fix && stdin.is_some();
    let mut has_failed = false;
    let paths = &args.paths;
    if args.fix || args.diff {
        let mut fixer = Fixer::new(files, paths, stdin, args.unsafe_fixes);
        diagnostics = fixer.apply(db, diagnostics, |db| configurations.check(checker, db, files).0);
        if fixer.applied() > 0 {
            unseen = configurations.check(checker, db, files).1;
        }
        if args.diff {
            print_source(&fixer.diff(db))?;
            log(format_args!("Would fix {}.", count(fixer.applied(), "problem")));
            let is_clean = fixer.applied() == 0 && !has_findings(&diagnostics);
            return Ok(if is_clean { Outcome::Clean } else { Outcome::Findings });
        }
        has_failed = !fixer.write(db)?;
    }
    summary::name_unseen_once(db, &mut diagnostics);
    if args.output_format.is_text() {
        let is_selected =
            |it: &Diagnostic| workspace::options(db, db.file(it.span.file)).selection.asks_for(it);
        diagnostics.retain(|it| it.severity != Severity::Hint || is_selected(it));
    }
    if prints_source {
        log_styled(report(args, db, &diagnostics, wants_colour(&std::io::stderr())).trim_end());
    } else {
        print(report(args, db, &diagnostics, wants_colour(&std::io::stdout())))?;
    }
    let gaps = summary::gaps(db, paths, files, unseen);
    // The other formats are read by programs, whose logs need only the caveats.
    if matches!(args.output_format, Format::Full | Format::Concise)
        || !gaps.is_empty()
        || files.is_empty()
    {
        log(summary::summary(files, &diagnostics, &gaps));
    }
    Ok(if has_failed || diagnostics.iter().any(|it| *it.rule == INTERNAL_ERROR) {
        Outcome::Failed
    } else if has_findings(&diagnostics) {
        Outcome::Findings
    } else {
        Outcome::Clean
    })
}

fn has_findings(diagnostics: &[Diagnostic]) -> bool {
    diagnostics.iter().any(|it| it.severity != Severity::Hint)
}

fn report(args: &Args, db: &Database, diagnostics: &[Diagnostic], colour: bool) -> String {
    if !args.statistics {
        return args.output_format.render(db, diagnostics, colour);
    }
    let mut counts: BTreeMap<_, usize> = BTreeMap::new();
    for diagnostic in diagnostics {
        *counts.entry((diagnostic.severity, diagnostic.rule.code)).or_default() += 1;
    }
    let mut rows: Vec<_> = counts
        .into_iter()
        .map(|((severity, code), count)| (count, severity.name(), code))
        .collect();
    rows.sort_by_key(|&(count, ..)| std::cmp::Reverse(count));
    let rows = rows.into_iter();
    if args.output_format.is_text() {
        return rows
            .map(|(count, severity, code)| format!("{count:>6}  {severity:<7}  {code}\n"))
            .collect();
    }
    let rows = rows.map(|(count, severity, code)| serde_json::json!({"code": code, "severity": severity, "count": count}));
    format!("{:#}\n", rows.collect::<serde_json::Value>())
}
