//! Dominators and loops. The blocks must be in reverse postorder, as finished functions have them.

use super::{Block, Function, LoopId};

/// The nodes that can be reached from `root`, in reverse postorder. Earlier successors come first.
pub(super) fn reverse_postorder<I: DoubleEndedIterator<Item = Block>>(
    count: usize,
    root: Block,
    successors: impl Fn(Block) -> I,
) -> Vec<Block> {
    let mut seen = vec![false; count];
    let mut order = Vec::with_capacity(count);
    seen[root] = true;
    let mut stack = Vec::with_capacity(count);
    stack.push((root, successors(root)));
    while let Some((block, rest)) = stack.last_mut() {
        match rest.next_back() {
            Some(next) if std::mem::replace(&mut seen[next], true) => {}
            Some(next) => stack.push((next, successors(next))),
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}

/// A tree of dominators or of post-dominators.
#[derive(Debug, Clone)]
pub struct Dominators {
    parents: Vec<Option<Block>>,
    /// Each block's number in a preorder walk, and the count of the blocks under it.
    intervals: Vec<(u32, u32)>,
}

impl Dominators {
    pub fn new(function: &Function) -> Dominators {
        let order: Vec<Block> = function.block_ids().collect();
        Dominators::solve(order.len(), &order, |block| function[block].predecessors.iter().copied())
    }

    /// A block has no parent if its paths meet only after the function ends, or never end.
    pub fn post(function: &Function) -> Dominators {
        let (count, end) = (function.blocks.len() + 1, Block::new(function.blocks.len()));
        let ends = |block: Block| function[block].terminator.successors().next().is_none();
        let exits: Vec<Block> = function.block_ids().filter(|&block| ends(block)).collect();
        let order = reverse_postorder(count, end, |block| {
            if block == end { &exits[..] } else { &function[block].predecessors[..] }
                .iter()
                .copied()
        });
        let mut tree = Dominators::solve(count, &order, |block| {
            function[block].terminator.successors().chain(ends(block).then_some(end))
        });
        for parent in &mut tree.parents {
            parent.take_if(|parent| *parent == end);
        }
        tree
    }

    /// The iteration of Cooper, Harvey and Kennedy.
    fn solve<I: Iterator<Item = Block>>(
        count: usize,
        order: &[Block],
        predecessors: impl Fn(Block) -> I,
    ) -> Dominators {
        let mut ranks = vec![0; count];
        for (rank, &block) in order.iter().enumerate() {
            ranks[block] = rank;
        }
        let root = order[0];
        let mut parents: Vec<Option<Block>> = vec![None; count];
        parents[root] = Some(root);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &order[1..] {
                let known = predecessors(block).filter(|&other| parents[other].is_some());
                let parent = known.reduce(|mut left, mut right| {
                    while left != right {
                        let later = if ranks[left] > ranks[right] { &mut left } else { &mut right };
                        *later = parents[*later].unwrap_or(root);
                    }
                    left
                });
                changed |= std::mem::replace(&mut parents[block], parent) != parent;
            }
        }
        parents[root] = None;

        let mut intervals = vec![(u32::MAX, 0); count];
        for &block in order.iter().rev() {
            if let Some(parent) = parents[block] {
                intervals[parent].1 += intervals[block].1 + 1;
            }
        }
        let mut next_free = vec![0; count];
        for &block in order {
            let number = parents[block].map_or(0, |parent| {
                let number = next_free[parent];
                next_free[parent] += intervals[block].1 + 1;
                number
            });
            intervals[block].0 = number;
            next_free[block] = number + 1;
        }
        Dominators { parents, intervals }
    }

    /// The immediate dominator.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.parents[block]
    }

    /// A block dominates itself.
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let (first, under) = self.intervals[above];
        above == below || (first..=first.saturating_add(under)).contains(&self.intervals[below].0)
    }

    /// The function's blocks, each followed at once by all that it dominates.
    pub fn preorder(&self, function: &Function) -> Vec<Block> {
        let mut order: Vec<Block> = function.block_ids().collect();
        order.sort_by_key(|&block| self.intervals[block].0);
        order
    }
}

#[derive(Debug, Clone)]
pub struct Loop {
    pub header: Block,
    /// The blocks that jump back to the header.
    pub latches: Vec<Block>,
    /// In reverse postorder, with those of inner loops.
    pub blocks: Vec<Block>,
    pub parent: Option<LoopId>,
}

/// The natural loops. A cycle that can be entered at two places is not one.
#[derive(Debug, Clone)]
pub struct Loops {
    /// Inner loops come before the loops around them.
    pub all: Vec<Loop>,
    innermost: Vec<Option<LoopId>>,
}

impl Loops {
    pub fn new(function: &Function, dominators: &Dominators) -> Loops {
        let mut all: Vec<Loop> = Vec::new();
        let mut innermost: Vec<Option<LoopId>> = vec![None; function.blocks.len()];
        for header in function.block_ids().rev() {
            let predecessors = function[header].predecessors.iter().copied();
            let latches: Vec<Block> =
                predecessors.filter(|&block| dominators.dominates(header, block)).collect();
            if latches.is_empty() {
                continue;
            }
            let id = LoopId::new(all.len());
            let mut pending = latches.clone();
            all.push(Loop { header, latches, blocks: Vec::new(), parent: None });
            innermost[header] = Some(id);
            while let Some(block) = pending.pop() {
                let outermost =
                    std::iter::successors(innermost[block], |&id| all[id].parent).last();
                match outermost {
                    Some(inner) if inner == id => {}
                    Some(inner) => {
                        all[inner].parent = Some(id);
                        pending.extend(&function[all[inner].header].predecessors);
                    }
                    None => {
                        innermost[block] = Some(id);
                        pending.extend(&function[block].predecessors);
                    }
                }
            }
        }
        for block in function.block_ids() {
            let mut next = innermost[block];
            while let Some(id) = next {
                all[id].blocks.push(block);
                next = all[id].parent;
            }
        }
        Loops { all, innermost }
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = LoopId> + use<> {
        (0..self.all.len()).map(LoopId::new)
    }

    pub fn innermost(&self, block: Block) -> Option<LoopId> {
        self.innermost.get(block.index()).copied().flatten()
    }

    /// The loops around a block, innermost first.
    pub fn around(&self, block: Block) -> impl Iterator<Item = LoopId> {
        std::iter::successors(self.innermost(block), |&id| self.all[id].parent)
    }

    pub fn contains(&self, id: LoopId, block: Block) -> bool {
        self.around(block).any(|other| other == id)
    }
}
