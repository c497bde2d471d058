//! What a run lacked, assumed or left unchecked.

use cuf_base::rules::common::MISSING_INCLUDE;
use cuf_base::workspace::{self, Db, File, Target};
use cuf_ir::{Module, WarpSize};
use cuf_syntax::Language;

use super::Report;
use crate::device::Kind;
use crate::joined;
use crate::plan::Plan;
use crate::ptx::Needs;

const ADDRESSES: &str = "addresses";
const COOPERATION: [&str; 4] = ["races", "barriers", "shuffles", "unset shared memory"];
/// These need probes in the code.
const OF_THE_SOURCE: [&str; 5] =
    ["subscripts", "shapes", "unset variables", "division by zero", "integer overflow"];

impl Report {
    pub(crate) fn record_checks(&mut self, check: bool, has_probes: bool) {
        let count = match self.device.kind {
            Kind::Cpu if has_probes => 1 + COOPERATION.len() + OF_THE_SOURCE.len(),
            Kind::Cpu if check => 1 + COOPERATION.len(),
            Kind::Cpu => {
                self.notes.push(
                    "races, barriers, shuffles and values were not checked, because of --no-check"
                        .into(),
                );
                1
            }
            _ => {
                self.notes.push(
                    "this run was not checked for overruns or races; --device cpu checks them"
                        .into(),
                );
                0
            }
        };
        self.checked = [&[ADDRESSES][..], &COOPERATION, &OF_THE_SOURCE].concat();
        self.unchecked = self.checked.split_off(count);
    }
}

/// The includes and modules that were not found, in the files that the kernel's code comes from.
pub fn missing_sources(db: &dyn Db, file: File, module: &Module) -> Vec<String> {
    let mut notes = Vec::new();
    for unit in crate::compile::units(db, file, module) {
        for missing in cuf_lint::check::language_rules(db, unit) {
            let (kind, advice) = match missing.rule.code {
                code if code == MISSING_INCLUDE.code => {
                    ("include", "its macros and declarations; give its folder with -I")
                }
                "unknown-module" => ("module", "its declarations; add its source to the project"),
                _ => continue,
            };
            let home = db.file(missing.span.file);
            let name = missing.message.split('`').nth(1).unwrap_or_default();
            let note = format!(
                "the {kind} `{name}` ({}) was not found, so the kernel lacks {advice}",
                crate::place(db, missing.span)
            );
            if !home.is_bundled(db) && !notes.contains(&note) {
                notes.push(note);
            }
        }
    }
    notes
}

/// Where the program's own launch, on its own GPU, may differ in ways that the inputs do not show.
pub fn assumptions(plan: &Plan, device: Kind, warp_size: WarpSize, target: &Target) -> Vec<String> {
    let mut notes = Vec::new();
    for (index, input) in plan.inputs.iter().enumerate() {
        let name = input.name;
        if plan.has_chosen_lower_bounds(index)
            && (input.is_given || input.lower.iter().any(|&it| it != 1))
        {
            let bounds = input.lower.iter().zip(&input.extents);
            let bounds = joined(
                bounds.map(|(&lower, &extent)| format!("{lower}:{}", lower + extent as i64 - 1)),
                ",",
            );
            notes.push(format!(
                "the bounds of `{name}` are assumed to be ({bounds}); --lbound {name}=... gives others"
            ));
        }
        if input.component.is_some() && !input.is_given && plan.model.inputs[index].source.is_none()
        {
            notes.push(format!("nothing says how `{name}` is allocated, so its size is chosen; --arg {name}=... gives it"));
        }
        if plan.has_null_pointers(index) {
            notes.push(format!("the kernel follows a pointer in `{name}`, which is null"));
        }
    }
    let Some(ptx) = plan.subject.ptx.filter(|_| device != Kind::OpenCl) else { return notes };
    match plan.subject.entry.kernel.language {
        Language::Hip if target.is_amd() => {
            notes.push(format!("ran as {}, with wavefronts of {} lanes", target.name, warp_size as u32));
        }
        Language::Hip => notes.push(format!(
            "ran with wavefronts of {} lanes, and no AMD GPU's macros such as __gfx90a__; --arch or --warp-size sets others",
            warp_size as u32
        )),
        Language::OpenCl if plan.uses_warps() => {
            let size = warp_size as u32;
            notes.push(format!("assumed sub-groups of {size} work-items; other devices have 8 to 64"));
        }
        _ => {}
    }
    if ptx.contains("malloc") && Needs::of(ptx).heap {
        notes.push(
            "the kernel allocates on the device's heap, of which a program has 8 MiB for all its \
             threads unless it raises cudaLimitMallocHeapSize"
                .into(),
        );
    }
    notes
}

/// What an OpenCL source was given because its host gives it.
pub fn from_hosts(db: &dyn Db, file: File) -> Option<String> {
    let options = cuf_base::workspace::options(db, file);
    let build = (options.language == Language::OpenCl)
        .then(|| cuf_base::workspace::host_build(db, file))?;
    let name = |path: &std::path::Path| path.file_name().unwrap_or_default().display().to_string();
    let is_taken =
        |it: &&String| options.defines.iter().any(|(name, body)| **it == format!("{name}={body}"));
    let defines = build.defines.iter().filter(is_taken).map(|it| format!("-D{it}"));
    let glued = build.prelude.iter().filter(|it| options.prelude.contains(it)).map(|it| name(it));
    let taken = Vec::from_iter(defines.chain(glued)).join(", ");
    let hosts = Vec::from_iter(build.hosts.iter().map(|it| name(it.path(db)))).join(", ");
    (!taken.is_empty()).then(|| format!("took {taken} from {hosts}; -D and --prelude set others"))
}

/// `written` has the bytes that a checked run wrote of each buffer.
pub fn untouched(plan: &Plan, written: &[u64]) -> Option<String> {
    let shares = crate::trial::written_shares(plan, written);
    if !shares.is_empty() && shares.iter().all(|it| it.1 == 0.0) {
        return Some(
            "the run wrote nothing, so it shows little; other values may lead further".into(),
        );
    }
    // A structure is often written in part, and a few numbers show by themselves.
    let is_plain = |index: usize| {
        let input = &plan.inputs[index];
        !matches!(input.data, cuf_ir::DataType::Record(_))
            && crate::data::product(&input.extents) >= 16
    };
    let mostly = shares.into_iter().filter(|it| it.1 < 0.5 && is_plain(it.0));
    let parts: Vec<String> = mostly
        .map(|(index, share)| {
            let percent = if share > 0.0 && share < 0.01 {
                "under 1".into()
            } else {
                format!("{:.0}", 100.0 * share)
            };
            format!("{percent}% of `{}`", plan.inputs[index].name)
        })
        .collect();
    (!parts.is_empty())
        .then(|| format!("the run left most of an output untouched: it wrote {}", parts.join(", ")))
}

pub fn rest_of_region(db: &dyn Db, file: File, kernel: &cuf_ir::KernelInfo) -> Option<String> {
    let next = cuf_lint::kernels::next_in_region(db, file, kernel)?.name_span;
    let line = workspace::line_index(db, db.file(next.file)).line_col(next.range.start()).line + 1;
    Some(format!(
        "each statement of this region is a kernel of its own; --line {line} runs the next"
    ))
}
