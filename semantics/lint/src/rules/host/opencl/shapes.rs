//! The sizes that hosts launch a kernel with, for the rules on kernels.

use cuf_base::workspace::{
    Db, File, Host, Project, all_sources, distance, host_kind, project, text, units_of,
};
use cuf_c::host::{Class, KernelSignature};
use cuf_ir::flow::{Array, Bounds, Operator, Shape, Term};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::kernels::Kernels;
use super::{Enqueue, calls};

/// How many of the hosts that name a kernel are read for its launches, the nearest first.
const MAX_HOSTS: usize = 4;

/// The launches of a kernel of an OpenCL file, each with its host.
pub(crate) fn shapes_of(db: &dyn Db, file: File, item: u32, name: &str) -> Vec<(File, Shape)> {
    let mut named = match file.host(db) {
        Some(host) => units_of(db, host).to_vec(),
        None => hosts_by_name(db, project(db, file)).get(name).cloned().unwrap_or_default(),
    };
    named.sort_by_key(|&it| distance(db, it, file));
    let of_host = |host: File| {
        let own = shapes_in(db, host).iter().filter(move |it| (it.0, it.1) == (file, item));
        own.map(move |it| (host, it.2.clone()))
    };
    named.into_iter().take(MAX_HOSTS).flat_map(of_host).collect()
}

#[salsa::tracked]
fn hosts_by_name(db: &dyn Db, project: Project) -> FxHashMap<SmolStr, Vec<File>> {
    let mut index = FxHashMap::<SmolStr, Vec<File>>::default();
    for host in all_sources(db, project).filter(|&it| host_kind(db, it).is_some()) {
        for name in possible_names(db, host) {
            index.entry(name.clone()).or_default().push(host);
        }
    }
    index
}

/// The words that may name kernels in a host that launches some.
#[salsa::tracked(returns(deref))]
fn possible_names(db: &dyn Db, host: File) -> Vec<SmolStr> {
    let starts: &[char] = match host_kind(db, host) {
        Some(Host::OpenCl) => &['"'],
        Some(Host::PyOpenCl) => &['"', '\'', '.'],
        _ => return Vec::new(),
    };
    let word = |rest: &str| {
        rest.split(|it: char| !it.is_alphanumeric() && it != '_').next().map(SmolStr::from)
    };
    let mut names: Vec<_> = text(db, host).split(starts).skip(1).filter_map(word).collect();
    names.sort_unstable();
    names.dedup();
    names
}

/// Each with the file and the item of its kernel.
#[salsa::tracked(returns(deref))]
fn shapes_in(db: &dyn Db, host: File) -> Vec<(File, u32, Shape)> {
    let launches = &calls(db, host).launches;
    if launches.iter().all(|it| it.local.is_empty()) {
        return Vec::new();
    }
    let kernels = Kernels::of(db, host);
    let shaped = |launch: &Enqueue| match kernels.of_any(&launch.kernels)[..] {
        [only] => Some((only.file, only.signature.item, shape(launch, only.signature)?)),
        _ => None,
    };
    launches.iter().filter_map(shaped).collect()
}

fn shape(launch: &Enqueue, kernel: &KernelSignature) -> Option<Shape> {
    (!launch.local.is_empty() && launch.local.len() == launch.global.len()).then_some(())?;
    let groups = |axis: usize| match (launch.global.get(axis)?, launch.local.get(axis)?) {
        (Term::Binary(Operator::Multiply, it), local) if it[1] == *local => Some(it[0].clone()),
        (Term::Binary(Operator::Multiply, it), local) if it[0] == *local => Some(it[1].clone()),
        (global, local) => Some(Term::binary(Operator::Divide, global.clone(), local.clone())),
    };
    let mut shape = Shape {
        grid: [0, 1, 2].map(|it| groups(it).unwrap_or(Term::Const(1))),
        block: [0, 1, 2].map(|it| launch.local.get(it).cloned().unwrap_or(Term::Const(1))),
        bytes: None,
        arguments: Vec::new(),
        scalars: Vec::new(),
        arrays: Vec::new(),
    };
    for (index, value) in &launch.values {
        let parameter =
            kernel.parameters.as_ref().and_then(|it| it.get(usize::try_from(*index).ok()?));
        let Some((parameter, term)) = parameter.zip(value.term.clone()) else { continue };
        let name = parameter.name.clone();
        match (parameter.datum.class, parameter.element_bytes) {
            (class, _) if class != value.datum.class => {}
            (Class::Integer, _) => shape.arguments.push((name, term)),
            (Class::Buffer | Class::Local, Some(element @ 1..)) => {
                let extent = Term::binary(Operator::Divide, term, Term::Const(element as i64));
                let dimensions = vec![Bounds { lower: Term::Const(0), extent }];
                shape.arrays.push(Array { name, is_global: false, dimensions });
            }
            _ => {}
        }
    }
    Some(shape)
}
