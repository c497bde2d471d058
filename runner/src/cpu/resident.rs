//! A launch whose blocks wait for each other. All are alive at once, and take turns on one host thread.

use super::block::{Block, Log, Stop};
use super::crew::Crew;
use super::finding::Array;
use super::grid::Grid;

/// What the 132 multiprocessors of an H100 hold.
pub const MAX_THREADS: u64 = 132 * 2048;

pub fn run(grid: &Grid) -> Log {
    // An earlier launch may have been stopped in the middle of a barrier.
    let is_counter =
        |it: &Array| matches!(it, Array::Symbol(name) if name == cuf_codegen::GRID_COUNTER);
    for variable in grid.program.variables.iter().filter(|it| is_counter(&it.region.array)) {
        variable.storage.memory().store(0, 4, 0);
    }
    let mut log = Block::new(grid, None).log;
    _ = take_turns(grid, &mut log);
    log
}

fn take_turns(grid: &Grid, log: &mut Log) -> Result<(), Stop> {
    let mut alive = Vec::new();
    for index in 0..grid.shape.blocks() as u32 {
        let (mut block, mut crew) = (Block::new(grid, None), Crew::new(grid.program));
        crew.prepare(grid);
        with_log(&mut block, log, |it| it.start(index, &mut crew))?;
        alive.push((block, crew));
    }
    while !alive.is_empty() {
        for (mut block, mut crew) in std::mem::take(&mut alive) {
            if !with_log(&mut block, log, |it| it.take_turn(&mut crew))? {
                alive.push((block, crew));
            }
        }
    }
    Ok(())
}

/// The blocks share one log, so that a fault is reported once.
fn with_log<'a, T>(
    block: &mut Block<'a>,
    log: &mut Log,
    work: impl FnOnce(&mut Block<'a>) -> T,
) -> T {
    std::mem::swap(&mut block.log, log);
    let result = work(block);
    std::mem::swap(&mut block.log, log);
    result
}
