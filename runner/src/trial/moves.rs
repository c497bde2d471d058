//! The other choices that are worth a trial.

use cuf_ir::DataType;

use super::suspects::{Kind, Overrun, Roots, Suspect};
use super::{Detective, Trial};
use crate::data::flattened;
use crate::plan::{Choices, Plan, Purpose};

/// Of a trial with many faults, only the first few are looked at in one step.
const MAX_SUSPECTS: usize = 6;
/// A block of ours is not made smaller than this to end a race.
const LEAST_BLOCK: u32 = 64;

/// The likeliest first.
pub fn of(trial: &Trial, detective: &Detective) -> Vec<Choices> {
    let (plan, mut lists) = (&trial.plan, Vec::new());
    let mut has_moves = 0;
    for suspect in &trial.suspects {
        let before = lists.len();
        add(plan, suspect, &mut lists);
        has_moves += usize::from(lists.len() > before);
        if has_moves == MAX_SUSPECTS {
            break;
        }
    }
    if trial.is_idle() {
        let guards = detective.conditions(plan);
        add(plan, &Suspect { guards, ..Suspect::new(Kind::Stop, plan.kernel().span) }, &mut lists);
    }
    let longest = lists.iter().map(Vec::len).max().unwrap_or(0);
    let mut moves: Vec<Choices> = (0..longest)
        .flat_map(|rank| lists.iter().filter_map(move |it| it.get(rank).cloned()))
        .collect();
    moves.retain(|it| *it != plan.choices);
    moves
}

/// Adds a list of alternatives for each choice, unless it is there.
fn add(plan: &Plan, suspect: &Suspect, lists: &mut Vec<Vec<Choices>>) {
    let mut roots = suspect.data.clone();
    let is_size =
        |it: u32| matches!(plan.model.purposes[it as usize], Purpose::Size(_) | Purpose::Room);
    match suspect.kind {
        // Fewer threads or trips would only hide it.
        Kind::Race { .. } => {
            roots.quantities.retain(|&it| !suspect.limits.quantities.contains(&it) || !is_size(it))
        }
        Kind::Bounds | Kind::Shape | Kind::Arithmetic => roots.add(&suspect.limits),
        Kind::Unset { .. } | Kind::Divergence | Kind::Stop => {
            [&suspect.limits, &suspect.guards].into_iter().for_each(|it| roots.add(it))
        }
    }
    if suspect.kind == Kind::Arithmetic && suspect.limits.varies && !suspect.data.follows_blocks {
        // A thread's trips may grow with its index, which a guard bounds.
        roots.quantities.extend(suspect.guards.read.iter().filter(|&&it| is_size(it)));
    }
    for overrun in &suspect.overruns {
        roots.add(&Roots { quantities: plan.open_in(&overrun.end()), ..Roots::default() });
    }
    if matches!(suspect.kind, Kind::Bounds | Kind::Unset { .. }) {
        // Other reals would only steer round it.
        let is_field = |it: usize| plan.is_real(it) && !plan.inputs[it].is_scalar();
        roots.contents.retain(|&it| !is_field(it) || suspect.data.contents.contains(&it));
    }
    if suspect.kind == Kind::Bounds && suspect.is_steered() && suspect.data.contents.is_empty() {
        // So would another size, which draws other data for the last element.
        let shared = |it: &Overrun, size: &u32| {
            it.followed.contains(size) && plan.open_in(&it.end()).contains(size)
        };
        roots
            .quantities
            .retain(|size| !is_size(*size) || !suspect.overruns.iter().any(|it| shared(it, size)));
    }
    let mut new = Vec::new();
    let tables: Vec<usize> =
        roots.contents.iter().copied().filter(|&it| is_table(plan, it)).collect();
    for inputs in
        [&tables[..]].into_iter().filter(|it| it.len() > 1).chain(roots.contents.chunks(1))
    {
        let with = |text: String| {
            changed(plan, |it| {
                it.contents.extend(inputs.iter().map(|&input| (input, text.clone())))
            })
        };
        new.push(contents(plan, inputs[0], suspect).into_iter().map(with).collect());
    }
    for &quantity in &roots.quantities {
        let is_indifferent = suspect.is_indifferent_to(plan, quantity);
        let values = values(plan, quantity, suspect, &roots).into_iter();
        let values = values.filter(|&it| !is_indifferent || !plan.loses_blocks(quantity, it));
        new.push(
            values.map(|value| changed(plan, |it| _ = it.values.insert(quantity, value))).collect(),
        );
    }
    let is_race = matches!(suspect.kind, Kind::Race { .. });
    // Where the kernel tests its own index, a smaller launch only keeps threads from the fault.
    let is_tested = suspect.kind == Kind::Bounds && suspect.is_limited;
    for axis in (0..plan.axes).filter(|_| !is_tested) {
        if roots.has_block && plan.reads_thread(axis) {
            // Much OpenCL is written for a row or a column of work-items.
            let mut line = [1; 3];
            line[axis] = plan
                .shape
                .block
                .iter()
                .product::<u32>()
                .min(plan.problem()[axis].try_into().unwrap_or(u32::MAX));
            let blocks = (plan.axes > 1)
                .then_some(line)
                .into_iter()
                .chain(scaled(plan.shape.block, axis))
                .filter(|it| !is_race || *it == line || it.iter().product::<u32>() >= LEAST_BLOCK);
            let grids = [Some(plan.shape.grid).filter(|_| plan.is_grid_chosen), None];
            new.push(
                blocks
                    .flat_map(|block| {
                        grids.map(|grid| Choices {
                            block: Some(block),
                            grid,
                            ..plan.choices.clone()
                        })
                    })
                    .collect(),
            );
        }
        if roots.has_grid && plan.reads_block(axis) {
            let grids = scaled(plan.shape.grid, axis).filter(|it| it[axis] < plan.shape.grid[axis]);
            new.push(grids.map(|grid| changed(plan, |it| it.grid = Some(grid))).collect());
        }
    }
    for list in new {
        if !lists.contains(&list) {
            lists.push(list);
        }
    }
}

fn changed(plan: &Plan, change: impl FnOnce(&mut Choices)) -> Choices {
    let mut choices = plan.choices.clone();
    change(&mut choices);
    choices
}

fn is_table(plan: &Plan, input: usize) -> bool {
    let input = &plan.inputs[input];
    !input.is_scalar()
        && matches!(flattened(input.data).0, DataType::Signed(_) | DataType::Unsigned(_))
}

fn contents(plan: &Plan, input: usize, suspect: &Suspect) -> Vec<String> {
    if plan.inputs[input].is_scalar() {
        return ["1", "0", "2", "0.01"].map(String::from).into();
    }
    let own = plan.inputs[input].extents.first().filter(|_| plan.inputs[input].extents.len() > 1);
    let periods =
        own.into_iter().map(|&it| it as i64).chain(suspect.shown.iter().copied()).chain([3, 2]);
    let cycles =
        periods.filter(|&it| it > 1 && is_table(plan, input)).map(|it| format!("indices%{it}"));
    ["indices".into()]
        .into_iter()
        .chain(cycles)
        .chain(["ones", "zeros"].map(String::from))
        .collect()
}

fn values(plan: &Plan, quantity: u32, suspect: &Suspect, roots: &Roots) -> Vec<i64> {
    let (Some(now), size) = (plan.quantity(quantity), plan.choices.size[0] as i64) else {
        return Vec::new();
    };
    let compared = roots.compared.iter().copied().filter(|it| it.unsigned_abs() < 1 << 16);
    let compared: Vec<i64> = compared.take(6).collect();
    let larger = [2, size, 4].map(|it| now.max(1).saturating_mul(it));
    let mut values = match plan.model.purposes[quantity as usize] {
        Purpose::Size(_) | Purpose::Room | Purpose::Block(_) => {
            let smaller =
                [now / 2, now - 1, now / 4, 8, 4, 3, 2, 1].into_iter().filter(|&it| it > 0);
            suspect
                .shown
                .iter()
                .copied()
                .filter(|&it| it > 0)
                .chain(smaller)
                .chain([now + 1])
                .chain(larger)
                .chain([0])
                .collect()
        }
        _ => {
            [vec![1, 0, 2, size, 3, now / 2, now + 1, 4, -1], larger.into(), suspect.shown.clone()]
                .concat()
        }
    };
    values.splice(2.min(values.len())..2.min(values.len()), compared.iter().copied());
    values.extend(compared.iter().map(|it| it + 1));
    let mut seen = vec![now];
    values.retain(|it| {
        !seen.contains(it) && {
            seen.push(*it);
            true
        }
    });
    values
}

fn scaled(extents: [u32; 3], axis: usize) -> impl Iterator<Item = [u32; 3]> {
    let now = extents[axis];
    let others =
        [now / 2, now / 4, now.saturating_mul(2), now / 8, now.saturating_mul(4), now - 1, 1];
    others.into_iter().filter(move |&it| it > 0 && it != now).map(move |it| {
        let mut extents = extents;
        extents[axis] = it;
        extents
    })
}

/// Along each axis, a block or a thread for each element of some dimension of the outputs.
pub fn larger_grids(plan: &Plan) -> Vec<Choices> {
    let outputs = plan
        .inputs
        .iter()
        .filter(|it| it.may_write && plan.is_grid_chosen && plan.kernel().loops.is_empty());
    let Some(largest) = outputs.max_by_key(|it| it.bytes()) else { return Vec::new() };
    let mut grids = Vec::new();
    for axis in (0..3).filter(|&it| plan.reads_block(it)) {
        let counts = largest
            .extents
            .iter()
            .copied()
            .chain([crate::data::product(&largest.extents), plan.problem()[axis]]);
        for blocks in counts.flat_map(|it| [it.div_ceil(plan.shape.block[axis].into()), it]) {
            let mut grid = plan.shape.grid;
            grid[axis] = blocks.try_into().unwrap_or(u32::MAX);
            grids.extend((grid[axis] > plan.shape.grid[axis]).then_some(grid));
        }
    }
    grids.sort_by_key(|it| (it.map(u64::from).into_iter().fold(1, u64::saturating_mul), *it));
    grids.dedup();
    grids.into_iter().map(|grid| changed(plan, |it| it.grid = Some(grid))).collect()
}
