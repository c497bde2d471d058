//! The accesses of a kernel, and the memory that each one reaches.

use cuf_syntax::Span;
use smallvec::SmallVec;
use smol_str::SmolStr;

use super::{Scenario, Subject};
use crate::{Block, Function, GlobalId, Kernel, LocalId, Module, Op, Space, Storage, Type, Value};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    Read,
    Write,
    Atomic,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Object {
    Param(u32),
    Global(GlobalId),
    Local(LocalId),
    /// All the arrays that take their bytes from the launch.
    DynamicShared,
    /// Reached through the pointer at this offset in a parameter or a variable.
    Behind(Value, i64),
    /// One of several, or reached through a pointer that we cannot follow.
    Unknown,
}

#[derive(Debug)]
pub struct Site {
    pub inst: Value,
    pub block: Block,
    pub kind: Kind,
    pub pointer: Value,
    pub object: Object,
    pub space: Space,
    pub size: u8,
    pub is_volatile: bool,
    /// The [`Op::Element`]s that the pointer went through, last first.
    pub elements: SmallVec<[Value; 2]>,
    /// The pointer before all of them.
    pub root: Value,
}

pub fn collect(module: &Module, kernel: &Kernel, function: &Function) -> Vec<Site> {
    let mut sites = Vec::new();
    for block in function.block_ids() {
        for &inst in &function[block].insts {
            let data = &function[inst];
            let (kind, ty, declared, is_volatile) = match data.op {
                Op::Load(it) => (Kind::Read, data.ty, it.space, it.volatile),
                Op::Store(it) => (Kind::Write, function.ty(data.args[1]), it.space, it.volatile),
                Op::Atomic(_, _, space) => (Kind::Atomic, data.ty, space, false),
                _ => continue,
            };
            let (pointer, mut elements) = (data.args[0], SmallVec::new());
            let mut root = pointer;
            while let Op::Offset | Op::Element(_) = function[root].op {
                if function[root].op != Op::Offset {
                    elements.push(root);
                }
                root = function[root].args[0];
            }
            let (object, space) = reach(module, kernel, function, root);
            let space = if space == Space::Generic { declared } else { space };
            let size = ty.size() as u8;
            sites.push(Site {
                inst,
                block,
                kind,
                pointer,
                object,
                space,
                size,
                is_volatile,
                elements,
                root,
            });
        }
    }
    sites
}

/// What a pointer reaches, through any phis and selects.
fn reach(module: &Module, kernel: &Kernel, function: &Function, root: Value) -> (Object, Space) {
    const MAX_CHOICES: usize = 16;
    const UNKNOWN: (Object, Space) = (Object::Unknown, Space::Generic);
    let mut roots: SmallVec<[Value; 4]> = SmallVec::from_slice(&[root]);
    let mut found: Option<(Object, Space)> = None;
    for index in 0..MAX_CHOICES {
        let Some(&root) = roots.get(index) else { return found.unwrap_or(UNKNOWN) };
        let inst = &function[root];
        let reached = match inst.op {
            Op::Phi | Op::Select => {
                for &arg in inst.args.iter().filter(|&&arg| function.ty(arg) == Type::Ptr) {
                    let root = function.root(arg);
                    if !roots.contains(&root) {
                        roots.push(root);
                    }
                }
                continue;
            }
            Op::Const(_) | Op::Undefined => continue,
            Op::Param(index) => {
                let space = kernel.arguments.get(index as usize).and_then(|it| it.space());
                (Object::Param(index), space.unwrap_or(Space::Global))
            }
            Op::Global(id) => match module.globals[id].storage {
                Storage::Dynamic { .. } => (Object::DynamicShared, Space::Shared),
                Storage::Descriptor => (Object::Global(id), Space::Param),
                Storage::Static(_) => (Object::Global(id), module.globals[id].space),
            },
            Op::Local(id) => (Object::Local(id), Space::Private),
            Op::Load(_) => match function.constant_offset(inst.args[0]) {
                (holder, offset) if matches!(function[holder].op, Op::Param(_) | Op::Global(_)) => {
                    (Object::Behind(holder, offset), Space::Global)
                }
                _ => UNKNOWN,
            },
            _ => UNKNOWN,
        };
        found = Some(match found {
            Some(other) if other.1 != reached.1 => return UNKNOWN,
            Some(other) if other != reached => (Object::Unknown, reached.1),
            _ => reached,
        });
    }
    UNKNOWN
}

impl Subject<'_> {
    pub fn span(&self, site: &Site) -> Span {
        self.function[site.inst].span
    }

    /// What the source calls the array or variable at this place.
    pub fn name(&self, site: &Site) -> SmolStr {
        let mut written = site.elements.iter().filter_map(|&it| match &self.function[it].op {
            Op::Element(indexing) if !indexing.name.is_empty() => Some(indexing.name.clone()),
            _ => None,
        });
        let holder = if let Object::Behind(holder, _) = site.object { holder } else { site.root };
        written.next().unwrap_or_else(|| match self.function[holder].op {
            Op::Param(index) => self.function.params[index as usize].name.clone(),
            Op::Global(id) => self.module.globals[id].name.clone(),
            Op::Local(id) => self.function.locals[id].name.clone(),
            _ => SmolStr::new_static("memory"),
        })
    }

    /// The bytes of the variable that an access reaches directly, if they are fixed.
    pub fn object_size(&self, site: &Site) -> Option<i64> {
        let size = match self.function[site.root].op {
            Op::Local(id) => self.function.locals[id].size,
            Op::Global(id) => match self.module.globals[id].storage {
                Storage::Static(size) => size,
                _ => return None,
            },
            _ => return None,
        };
        (size > 0).then_some(size as i64)
    }

    /// Whether the numbers in an access's subscripts mean anything to the user.
    pub fn has_exact_subscripts(&self, scenario: &Scenario, site: &Site) -> bool {
        let subscripts =
            site.elements.iter().flat_map(|&element| self.function.subscripts(element));
        let mut dependences = subscripts.map(|subscript| self.dependence(subscript.index));
        dependences.all(|it| !scenario.is_arbitrary(it))
    }

    /// Whether a barrier stands between two accesses of one loop, so that they can meet only
    /// from one trip to the next.
    pub fn meet_around_loop(&self, one: &Site, other: &Site) -> bool {
        let (function, loops) = (&self.function, &self.flow.loops);
        let is_end = |it: &Value| [one.inst, other.inst].contains(it);
        let mut between =
            function.insts().skip_while(|it| !is_end(it)).skip(1).take_while(|it| !is_end(it));
        loops.around(one.block).any(|id| loops.contains(id, other.block))
            && between.any(|it| matches!(function[it].op, Op::Barrier(_)))
    }

    /// Whether it is atomic only among the threads of one block.
    pub fn is_block_atomic(&self, site: &Site) -> bool {
        matches!(self.function[site.inst].op, Op::Atomic(_, crate::Scope::Block, _))
    }

    pub fn stored_value(&self, site: &Site) -> Option<Value> {
        (site.kind == Kind::Write).then(|| self.function[site.inst].args[1])
    }
}
