use cuf_base::diagnostic::{Diagnostic, declare_rule};
use cuf_base::workspace::{Db, File};
use cuf_ir::analysis::{Kind, Subject, races};
use cuf_ir::flow::{Argument, Call, CallForm, Memory, Shape, Traits, Wrapped};
use cuf_ir::{KernelKey, Op, Value, WarpSize};
use smol_str::SmolStr;

use super::{Check, Context};
use crate::{kernels, launches};

declare_rule! {
    /// ## What it does
    /// Finds launches that give a kernel one array as both its input and its output, where a thread
    /// then reads an element that another writes. A kernel in which each thread keeps to its own
    /// elements may work in place. The launch may be in a procedure that is given the array twice.
    ///
    /// ## Why is this bad?
    /// Whether a thread sees the old value or the new one depends on the order in which they run.
    ///
    /// ## Example
    /// ```fortran
    /// call smooth<<<blocks, 256>>>(u_d, u_d, n)
    /// ```
    /// Use instead:
    /// ```fortran
    /// call smooth<<<blocks, 256>>>(u_d, unew_d, n)
    /// ```
    pub ALIASED_LAUNCH: "aliased-launch", Warning
}

pub static CHECK: Check = Check { rules: &[&ALIASED_LAUNCH], run: check };

/// Each pair is a search for races.
const MAX_PAIRS: usize = 6;

fn check(cx: &Context<'_>, found: &mut Vec<Diagnostic>) {
    for call in &cx.procedure.calls {
        // Only C's buffers reach a kernel without being known to be on the device.
        let may_reach = |it: &&Argument| {
            let variable = &cx.procedure[it.variable];
            variable.is(Traits::ARRAY)
                && (call.form == CallForm::Launch
                    || variable.memory != Memory::Host
                    || cx.body.is_none())
        };
        let arrays = || call.arguments.iter().filter(may_reach);
        let pairs = arrays().flat_map(|first| {
            let is_repeated = move |it: &&Argument| {
                it.position > first.position
                    && (it.variable, it.spelling) == (first.variable, first.spelling)
            };
            arrays().filter(is_repeated).map(move |it| [first, it])
        });
        found.extend(pairs.take(MAX_PAIRS).find_map(|pair| {
            let launches = call.wrapped_launches(cx.callees);
            launches.iter().find_map(|launch| check_pair(cx, call, launch, pair))
        }));
    }
}

fn check_pair(
    cx: &Context<'_>,
    call: &Call,
    launch: &Wrapped,
    [first, second]: [&Argument; 2],
) -> Option<Diagnostic> {
    let in_kernel =
        |given: &Argument| launch.positions.iter().find(|it| it.0 == given.position).map(|it| it.1);
    let (file, positions) =
        (cx.db.file(launch.kernel.file), [in_kernel(first)?, in_kernel(second)?]);
    // Another launch of the kernel may have more blocks than this one.
    let own = launches::in_file(cx.db, cx.file).iter().find(|it| it.span == call.span);
    let shape = own.map(|it| it.shape.clone());
    let [read, written] = race(cx.db, file, launch.kernel.item, positions, shape).as_ref()?;
    let kernel = match call.form {
        CallForm::Launch => format!("`{}`", launch.name),
        _ => format!("`{}`, which `{}` launches", launch.name, call.name),
    };
    let message = format!(
        "`{}` is both `{read}` and `{written}` of {kernel}, so threads read elements that others write",
        cx.procedure[first.variable].name
    );
    let diagnostic = Diagnostic::new(&ALIASED_LAUNCH, second.span, message);
    Some(
        diagnostic
            .label(first.span, "the same array")
            .help("write to a second array, and swap the two"),
    )
}

/// The parameter that is read and the one that is written, if they race once they are one array.
#[tracing::instrument(skip_all)]
#[salsa::tracked]
fn race(
    db: &dyn Db,
    file: File,
    item: u32,
    positions: [u32; 2],
    shape: Option<Shape>,
) -> Option<[SmolStr; 2]> {
    let (info, ref module) = kernels::module_of(db, file, KernelKey::of(item), WarpSize::Narrow)?;
    let kernel = module.kernels.first()?;
    let [first, second] = positions
        .map(|it| kernel.arguments.get(it as usize).map(|it| (it.passing, it.dimensions.len())));
    if first?.0 != second?.0 || first?.0 == cuf_ir::Passing::Descriptor && first != second {
        return None;
    }
    let apart = Subject::new(module, kernel)?;
    let parameter = |position| {
        apart.function.values.iter().position(|it| it.op == Op::Param(position)).map(Value::new)
    };
    let joined = apart.with_one_for_other(parameter(positions[0])?, parameter(positions[1])?)?;
    let scenarios = match &shape {
        Some(shape) => joined.scenarios([shape]),
        None => joined.scenarios(
            launches::shapes_of(db, file, item, info.name.clone()).iter().map(|it| &it.1),
        ),
    };
    let found = races::find(&joined, &scenarios);
    found.iter().filter(|it| it.doubt.is_none()).find_map(|race| {
        let [read, write] = [race.other.site, race.write.site].map(|it| &apart.sites[it]);
        (read.kind == Kind::Read && read.object != write.object)
            .then(|| [apart.name(read), apart.name(write)])
    })
}
