use cuf_base::diagnostic::{Diagnostic, declare_rule};
use cuf_base::workspace::{Db, File};
use cuf_ir::analysis::{Kind, Subject, races};
use cuf_ir::flow::{CallForm, Traits};
use cuf_ir::{KernelKey, Op, Value, WarpSize};
use smol_str::SmolStr;

use super::{Check, Context};
use crate::{kernels, launches};

declare_rule! {
    /// ## What it does
    /// Finds launches that give a kernel one array as both its input and its output, where a thread
    /// then reads an element that another writes. A kernel in which each thread keeps to its own
    /// elements may work in place.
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
    for call in cx.procedure.calls.iter().filter(|it| it.form == CallForm::Launch) {
        let arrays =
            || call.arguments.iter().filter(|it| cx.procedure[it.variable].is(Traits::ARRAY));
        let pairs = arrays().flat_map(|first| {
            let same = move |it: &&cuf_ir::flow::Argument| {
                (it.variable, it.spelling) == (first.variable, first.spelling)
            };
            arrays()
                .filter(move |it| it.position > first.position)
                .filter(same)
                .map(move |it| (first, it))
        });
        found.extend(pairs.take(MAX_PAIRS).find_map(|(first, second)| {
            let kernel = cx.callees.definition(call)?;
            let [read, written] = race(cx.db, cx.db.file(kernel.file), kernel.item, [first.position, second.position]).as_ref()?;
            let message = format!(
                "`{}` is both `{read}` and `{written}` of `{}`, so threads read elements that others write",
                cx.procedure[first.variable].name, call.name
            );
            let diagnostic = Diagnostic::new(&ALIASED_LAUNCH, second.span, message);
            Some(diagnostic.label(first.span, "the same array").help("write to a second array, and swap the two"))
        }));
    }
}

/// The parameter that is read and the one that is written, if they race once they are one array.
#[salsa::tracked]
#[tracing::instrument(skip_all)]
fn race(db: &dyn Db, file: File, item: u32, positions: [u32; 2]) -> Option<[SmolStr; 2]> {
    let (info, module) =
        kernels::kernel_ir(db, file, KernelKey::of(item), WarpSize::Narrow).as_ref()?;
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
    let shapes = launches::shapes_of(db, file, item, info.name.clone());
    let found = races::find(&joined, &joined.scenarios(shapes.iter().map(|it| &it.1)));
    found.iter().filter(|it| it.doubt.is_none()).find_map(|race| {
        let [read, write] = [race.other.site, race.write.site].map(|it| &apart.sites[it]);
        (read.kind == Kind::Read && read.object != write.object)
            .then(|| [apart.name(read), apart.name(write)])
    })
}
