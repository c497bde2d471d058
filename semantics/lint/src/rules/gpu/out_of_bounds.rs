use cuf_base::diagnostic::{Diagnostic, declare_rule};
use cuf_ir::Op;
use cuf_ir::analysis::Object;
use cuf_ir::analysis::bounds::{self, Limit};

use super::context::{Context, sizes};
use super::kernel_checks::Check;

declare_rule! {
    /// ## What it does
    /// Finds subscripts outside an array's declared bounds: for the first thread of any launch, for
    /// any thread of a launch whose block is known, or for the last thread that a guard lets by. An
    /// assumed-shape or allocatable array has the bounds that the host declares or allocates.
    ///
    /// ## Why is this bad?
    /// The thread reads or damages other data, usually without any error.
    ///
    /// ## Example
    /// ```fortran
    /// if (i <= n) d(i) = a(i + 1) - a(i)
    /// ```
    /// Use instead:
    /// ```fortran
    /// if (i < n) d(i) = a(i + 1) - a(i)
    /// ```
    pub OUT_OF_BOUNDS: "out-of-bounds", Warning
}

pub static CHECK: Check = Check {
    rules: &[&OUT_OF_BOUNDS],
    explained_by: &[&super::zero_based_index::CHECK, &super::missing_guard::CHECK],
    run: |cx| {
        check(cx);
        false
    },
};

/// More accesses than this to one array most likely all suffer from one wrong size.
const MAX_PER_ARRAY: usize = 4;

fn check(cx: &mut Context<'_>) {
    let mut reported = Vec::new();
    for overrun in bounds::find(cx.subject, &cx.scenarios, cx.launches.iter().map(|it| &it.1)) {
        let (site, scenario) = (&cx.subject.sites[overrun.site], &overrun.scenario);
        if reported.iter().filter(|&&it| it == site.object).count() == MAX_PER_ARRAY {
            continue;
        }
        reported.push(site.object);
        let name = cx.subject.name(site);
        let bounds = match overrun.limit {
            Limit::Dimension { number, rank, lower, extent } => {
                let which = if rank > 1 {
                    format!("dimension {} of `{name}`", number + 1)
                } else {
                    format!("`{name}`")
                };
                match extent {
                    Some(extent) => {
                        format!("{which} runs from {lower} to {}", lower.saturating_add(extent - 1))
                    }
                    None => format!("{which} starts at {lower}"),
                }
            }
            Limit::Given(elements) => format!("the launch gives `{name}` only {elements} elements"),
            Limit::Bytes(bytes) if overrun.distance < 0 => {
                format!("that is before the {bytes} bytes of `{name}`")
            }
            Limit::Bytes(bytes) => format!("that is past the {bytes} bytes of `{name}`"),
        };
        let thread = cx.thread(scenario, overrun.thread, overrun.thread.block != [0; 3]);
        let element = cx.element(scenario, site, &overrun.subscripts);
        let condition = match overrun
            .example
            .map(|(holder, value)| (&cx.subject.function[holder].op, value))
        {
            Some((&Op::Param(index), value))
                if cx.subject.function.ty(overrun.example.expect("matched").0).is_integer() =>
            {
                format!("when `{}` is {value}, ", cx.subject.function.params[index as usize].name)
            }
            Some(_) => "for example, ".to_owned(),
            None if overrun.thread.index != [0; 3] => {
                format!("in a block of {}, ", sizes(scenario.block))
            }
            None => String::new(),
        };
        let message = format!("{condition}{thread} uses {element}, but {bounds}");
        let diagnostic = cx.diagnostic(&OUT_OF_BOUNDS, site.inst, message);
        let is_described = matches!(site.object, Object::Behind(..));
        cx.diagnostics.push(if is_described {
            with_origin(cx, diagnostic, &name)
        } else {
            diagnostic
        });
    }
}

/// Says which launch gives an array its bounds, and what they are there.
fn with_origin(cx: &Context<'_>, diagnostic: Diagnostic, name: &str) -> Diagnostic {
    let given = cx.launches.iter().find_map(|(file, shape)| {
        Some((*file, shape, shape.arrays.iter().find(|it| it.name.eq_ignore_ascii_case(name))?))
    });
    let Some((file, shape, array)) = given else { return diagnostic };
    let extents: Vec<String> = array.dimensions.iter().map(|it| it.extent.to_string()).collect();
    if cx.info.is_loop {
        return diagnostic.help(format!("`{name}` has the shape ({}) here", extents.join(", ")));
    }
    let words = format!("gives `{name}` the shape ({})", extents.join(", "));
    match cx.launch_with(file, shape) {
        Some(launch) => diagnostic.label(launch.span, format!("this launch {words}")),
        None => diagnostic.help(format!("the launch in {} {words}", cx.name_of(file))),
    }
}
