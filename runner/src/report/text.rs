//! The report for people.

use std::fmt::Write;

use cuf_syntax::Span;

use super::expected::Comparison;
use super::{Output, Report};
use crate::joined;
use crate::options::extents_text;

const LONGEST_VALUE: usize = 60;

impl Report {
    /// Everything but the findings. `line_of` names a line, as `file:12`.
    pub fn text(&self, line_of: impl Fn(Span) -> String) -> String {
        let mut text = format!("{} on {} ({})\n", self.kernel, self.device.kind, self.device.name);
        if self.block == [0; 3] {
            text += "not run: it does not compile\n";
            section(&mut text, "Notes", self.notes.clone());
            return text;
        }
        _ = write!(text, "grid {}, block {}", extents_text(self.grid), extents_text(self.block));
        if self.shared_bytes > 0 {
            _ = write!(text, ", {} bytes of dynamic shared memory", self.shared_bytes);
        }
        _ = match self.runs {
            0 => writeln!(text, ": did not finish"),
            1 => writeln!(text, ": {}", duration(self.seconds)),
            runs => writeln!(text, ": {}, the median of {runs} runs", duration(self.seconds)),
        };
        _ = match self.checked.is_empty() {
            true => writeln!(text, "checked nothing"),
            false if self.unchecked.is_empty() => {
                writeln!(text, "checked: {}", self.checked.join(", "))
            }
            false => writeln!(
                text,
                "checked: {}\nnot checked: {}",
                self.checked.join(", "),
                self.unchecked.join(", ")
            ),
        };

        let arguments = self.arguments.iter().map(|argument| {
            let mut value: String = argument.value.chars().take(LONGEST_VALUE).collect();
            value += if value.len() < argument.value.len() { "..." } else { "" };
            let bounds = argument.bounds.iter().map(|[lower, upper]| format!("{lower}:{upper}"));
            let data = match self.is_fortran && !argument.bounds.is_empty() {
                true => format!("{}({})", argument.data, joined(bounds, ",")),
                false => typed(&argument.data, &argument.shape),
            };
            vec![argument.name.clone(), data, value, format!("({})", argument.source)]
        });
        section(&mut text, "Inputs", table(arguments.collect()));
        section(&mut text, "Outputs", self.outputs.iter().flat_map(output).collect());
        section(&mut text, "Printed", self.printed.lines().map(String::from).collect());
        section(&mut text, "Expected", self.comparisons.iter().flat_map(comparison).collect());
        let made = self.first_non_finite.iter().map(|it| {
            format!(
                "{}  {} computes {}, which is {}",
                line_of(it.span),
                it.thread,
                it.operation,
                it.value
            )
        });
        section(&mut text, "First NaN or infinity", made.collect());
        if let Some(trace) = &self.trace {
            let places: Vec<String> = trace.steps.iter().map(|it| line_of(it.span)).collect();
            let width = places.iter().map(|it| it.chars().count()).max().unwrap_or(0);
            let lines = places.iter().zip(&trace.steps).map(|(place, step)| {
                let values = step.values.iter().map(|it| format!("{} = {}", it.name, it.value));
                format!("{place:width$}  {}", joined(values, ", "))
            });
            let mut lines: Vec<String> = lines.collect();
            lines.extend(trace.is_cut.then(|| "... and more, which was not recorded".into()));
            lines.extend(lines.is_empty().then(|| "it ran no statement".into()));
            section(&mut text, &format!("Trace of {}", trace.thread), lines);
        }

        let mut costly = Vec::new();
        for &(span, counters) in &self.counters {
            if counters.uncoalesced > 0 {
                let (bad, all) = (counters.uncoalesced, counters.global_requests);
                costly.push(vec![
                    line_of(span),
                    format!("{bad} of {all} global requests are uncoalesced"),
                ]);
            }
            if counters.bank_conflicts > 0 {
                let (bad, all) = (counters.bank_conflicts, counters.shared_requests);
                costly.push(vec![
                    line_of(span),
                    format!("{bad} bank conflicts in {all} shared requests"),
                ]);
            }
        }
        section(&mut text, "Costly accesses", table(costly));
        section(&mut text, "Notes", self.notes.clone());
        text
    }
}

fn section(text: &mut String, title: &str, lines: Vec<String>) {
    if !lines.is_empty() {
        _ = writeln!(text, "\n{title}");
    }
    for line in lines {
        // A kernel's text must not steer the terminal.
        _ = writeln!(
            text,
            "  {}",
            line.replace(|c: char| c.is_control() && c != '\t', " ").trim_end()
        );
    }
}

fn table(rows: Vec<Vec<String>>) -> Vec<String> {
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
    let line = |row: &Vec<String>| {
        joined(row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}")), "  ")
    };
    rows.iter().map(line).collect()
}

fn output(output: &Output) -> Vec<String> {
    let head = format!("{}  {}", output.name, typed(&output.data, &output.shape));
    let first = joined(output.first.iter().map(|value| &value.0), ", ");
    if output.shape.is_empty() {
        return vec![format!("{head} = {first}")];
    }
    let range = output.min.as_ref().zip(output.max.as_ref());
    let range = range.map_or(String::new(), |(min, max)| format!("min {}, max {}, ", min.0, max.0));
    let what = if output.data.starts_with("complex") { "modulus: " } else { "" };
    let more =
        if crate::data::product(&output.shape) > output.first.len() as u64 { ", ..." } else { "" };
    vec![format!("{head}  {what}{range}{} NaN", output.nans), format!("  {first}{more}")]
}

fn comparison(it: &Comparison) -> Vec<String> {
    let largest = it.largest.as_ref();
    let largest =
        largest.map(|it| format!("; the largest difference is {}, at {}", it.by, it.element));
    let head = match it.differing {
        0 => format!("{}  all {} numbers agree", it.name, it.compared),
        differing => format!("{}  {differing} of {} numbers differ", it.name, it.compared),
    };
    let first =
        it.first.iter().map(|it| format!("  {} is {}, not {}", it.element, it.value, it.expected));
    [head + &largest.unwrap_or_default()].into_iter().chain(first).collect()
}

fn typed(data: &str, shape: &[u64]) -> String {
    if shape.is_empty() { data.into() } else { format!("{data}[{}]", joined(shape, ",")) }
}

fn duration(seconds: f64) -> String {
    format!("{:.2?}", std::time::Duration::try_from_secs_f64(seconds).unwrap_or_default())
}
