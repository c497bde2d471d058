//! The pragmas that change what code means. Compilers ignore those that they do not know, as we do.

use std::sync::Arc;

use cuf_syntax::Span;
use cuf_syntax::c::ast;
use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use crate::checker::Declarer;
use crate::hir::Symbol;
use crate::obstacles::Obstacle;

/// What is in force. An `Err` holds the words of a pragma that we do not follow.
#[derive(Clone, Default)]
pub(crate) struct Pragmas {
    /// Those that are enabled.
    pub(crate) extensions: FxHashSet<SmolStr>,
    /// The last pragma that disabled `cl_khr_fp16`.
    pub(crate) half_disabled_at: Option<Span>,
    /// The greatest alignment of a field.
    packing: Option<Result<u64, SmolStr>>,
    /// What `pack(push)` has saved, with its label.
    saved: Vec<(SmolStr, Option<Result<u64, SmolStr>>)>,
    other_layout: Option<SmolStr>,
    other_rounding: Option<SmolStr>,
}

impl Pragmas {
    pub(crate) fn packing(&self) -> Result<u64, Obstacle> {
        let packing = self.other_layout.clone().map(Err).or(self.packing.clone());
        packing.unwrap_or(Ok(u64::MAX)).map_err(Obstacle::Pragma)
    }

    pub(crate) fn arithmetic_obstacle(&self) -> Option<Obstacle> {
        self.other_rounding.clone().map(Obstacle::Pragma)
    }

    /// `is_macro` tells a label from a name that compilers may or may not expand.
    fn pack(&mut self, words: &[&str], text: SmolStr, is_macro: impl Fn(&str) -> bool) {
        let (action, rest) = match words {
            ["show"] => return,
            [action @ ("push" | "pop"), rest @ ..] => (*action, rest),
            _ => ("", words),
        };
        let is_label = |word: &&&str| {
            !action.is_empty()
                && !word.starts_with(|it: char| it.is_ascii_digit())
                && !is_macro(word)
        };
        let label = rest.first().filter(is_label).copied();
        if action == "push" {
            self.saved.push((label.unwrap_or_default().into(), self.packing.clone()));
        } else if action.is_empty() {
            self.packing = None;
        } else if let Some(at) =
            self.saved.iter().rposition(|it| label.is_none_or(|label| it.0 == label))
        {
            self.packing = self.saved.drain(at..).next().and_then(|it| it.1);
        }
        if let Some(value) = rest.get(usize::from(label.is_some())) {
            self.packing = match value.parse::<u64>() {
                Ok(0) => None,
                Ok(limit) if limit.is_power_of_two() => Some(Ok(limit)),
                _ => Some(Err(text)),
            };
        }
    }
}

impl<'t> Declarer<'_, 't> {
    /// Carries out a pragma. Gives its count, if it asks to unroll a loop.
    pub(crate) fn pragma(&mut self, node: ast::Pragma<'t>) -> Option<u32> {
        let token = node.line()?;
        let words = pragma_words(token.text());
        let text = || SmolStr::from(words[1..].join(" "));
        match words[1..] {
            ["unroll"] => return Some(0),
            ["unroll", count] => return count.parse().ok(),
            ["nounroll"] => return Some(1),
            _ => {}
        }
        let pragmas = Arc::make_mut(&mut self.ambient.pragmas);
        if let ["OPENCL", "EXTENSION", "all" | "cl_khr_fp16", "disable"] = words[1..] {
            pragmas.half_disabled_at = Some(token.span());
        }
        match words[1..] {
            ["OPENCL", "EXTENSION", "all", "disable"] => pragmas.extensions.clear(),
            ["OPENCL", "EXTENSION", name, "enable"] => _ = pragmas.extensions.insert(name.into()),
            ["OPENCL", "EXTENSION", name, "disable"] => _ = pragmas.extensions.remove(name),
            ["pack", ref rest @ ..] => pragmas
                .pack(rest, text(), |word| self.setting.pack_macros.iter().any(|it| it == word)),
            // Not to fuse is right everywhere, so the pragma's scope need not be followed.
            ["OPENCL" | "STDC", "FP_CONTRACT", "OFF"] | ["fp_contract", "off"] => {
                self.program.forbids_fusion = true
            }
            ["clang", "fp", ref rest @ ..] => {
                self.program.forbids_fusion |= rest.windows(2).any(|it| it == ["contract", "off"]);
                if rest.contains(&"eval_method") && !rest.contains(&"source") {
                    pragmas.other_rounding = Some(text());
                }
            }
            ["STDC", "FENV_ROUND", "FE_TONEAREST" | "FE_DYNAMIC"]
            | ["OPENCL", "SELECT_ROUNDING_MODE", "rte"] => pragmas.other_rounding = None,
            ["STDC", "FENV_ROUND", ..] | ["OPENCL", "SELECT_ROUNDING_MODE", ..] => {
                pragmas.other_rounding = Some(text());
                if let Some(function) = self.body.function {
                    self.blame_symbol(Symbol::Function(function), Obstacle::Pragma(text()));
                }
            }
            [
                "ms_struct" | "scalar_storage_order" | "options",
                ..,
                "off" | "reset" | "default" | "natural",
            ] => pragmas.other_layout = None,
            ["ms_struct" | "scalar_storage_order", ..] | ["options", "align", ..] => {
                pragmas.other_layout = Some(text())
            }
            _ => {}
        }
        None
    }
}

/// The first is `pragma`.
pub(crate) fn pragma_words(line: &str) -> Vec<&str> {
    let line = line.split("//").next().unwrap_or(line);
    line.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|it| !it.is_empty()).collect()
}
