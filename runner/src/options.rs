//! The options that describe a launch. Both the command line and a `cuf: run` comment take them.

use std::path::Path;

#[derive(Debug, Clone, Default, PartialEq, clap::Args)]
#[command(next_help_heading = "Launch (a `cuf: run` comment above the kernel takes these too)")]
pub struct LaunchOptions {
    /// Blocks in the grid, in every language
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = extents)]
    pub grid: Option<[u32; 3]>,
    /// Threads in a block
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = extents)]
    pub block: Option<[u32; 3]>,
    /// Dynamic shared memory
    #[arg(long, value_name = "BYTES")]
    pub shared: Option<u32>,
    /// An argument or a module variable: a number, a list such as 1,2,3, FILE.npy, or
    /// zeros|ones|iota|indices|random[:SHAPE]. A __local pointer takes a count of bytes, an image also
    /// FILE.png, and a sampler flags such as normalized,repeat,linear
    #[arg(long = "arg", value_name = "NAME=VALUE", value_parser = binding)]
    pub arguments: Vec<Binding>,
    /// The lower bounds of an allocatable or pointer array, if they are not 1
    #[arg(long = "lbound", value_name = "NAME=L[,L...]", value_parser = binding)]
    pub lower_bounds: Vec<Binding>,
    /// Copy an array on CUDA stream N; 0 is the default stream
    #[arg(long = "stream", value_name = "NAME=N", value_parser = binding)]
    pub streams: Vec<Binding>,
    /// Seeds the random inputs
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// The size of the device's heap, which is 8 MiB unless a program raises it
    #[arg(long, value_name = "MIB")]
    pub heap: Option<u32>,
    /// What an array must hold afterwards: FILE.npy, or any other value that --arg takes
    #[arg(long = "expect", value_name = "NAME=FILE.npy", value_parser = binding)]
    pub expectations: Vec<Binding>,
    /// The error that --expect allows in a real: relative, or absolute below 1 [default: 0]
    #[arg(long, value_name = "T", value_parser = tolerance)]
    pub tolerance: Option<f64>,
    /// List the lines that a thread runs and the values that it assigns. THREAD is its place in
    /// the whole launch, X[,Y[,Z]], or THREAD@BLOCK; Fortran counts from 1
    #[arg(long, value_name = "THREAD", value_parser = traced_thread)]
    pub trace: Option<TracedThread>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct TracedThread {
    /// In the block if there is one, and else in the launch.
    pub(crate) thread: Vec<u32>,
    pub(crate) block: Option<Vec<u32>>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Binding {
    pub name: String,
    pub value: String,
}

impl LaunchOptions {
    /// These options, with `defaults` for what they leave open. The last binding of a name counts.
    pub(crate) fn or(&self, defaults: LaunchOptions) -> LaunchOptions {
        LaunchOptions {
            grid: self.grid.or(defaults.grid),
            block: self.block.or(defaults.block),
            shared: self.shared.or(defaults.shared),
            arguments: [defaults.arguments, self.arguments.clone()].concat(),
            lower_bounds: [defaults.lower_bounds, self.lower_bounds.clone()].concat(),
            streams: [defaults.streams, self.streams.clone()].concat(),
            seed: self.seed.or(defaults.seed),
            heap: self.heap.or(defaults.heap),
            expectations: [defaults.expectations, self.expectations.clone()].concat(),
            tolerance: self.tolerance.or(defaults.tolerance),
            trace: self.trace.clone().or(defaults.trace),
        }
    }

    pub(crate) fn resolve_files_in(&mut self, folder: &Path) {
        let bindings = self.arguments.iter_mut().chain(&mut self.expectations);
        for binding in bindings.filter(|binding| names_file(&binding.value)) {
            binding.value = folder.join(&binding.value).display().to_string();
        }
    }
}

pub(crate) fn names_file(value: &str) -> bool {
    Path::new(value)
        .extension()
        .is_some_and(|extension| ["npy", "png"].iter().any(|it| extension.eq_ignore_ascii_case(it)))
}

fn extents(text: &str) -> Result<[u32; 3], String> {
    let mut extents = [1; 3];
    for (axis, part) in text.split([',', 'x']).enumerate() {
        let extent = part.trim().parse().ok().filter(|&extent| extent > 0);
        *extents.get_mut(axis).ok_or("a launch has at most three dimensions")? =
            extent.ok_or_else(|| format!("`{part}` is not a number from 1 to {}", u32::MAX))?;
    }
    Ok(extents)
}

/// The text that `--grid` and `--block` take.
pub(crate) fn extents_text(extents: [u32; 3]) -> String {
    let rank = extents.iter().rposition(|&extent| extent != 1).map_or(1, |last| last + 1);
    crate::joined(&extents[..rank], ",")
}

fn tolerance(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|it: &f64| it.is_finite() && *it >= 0.0)
        .ok_or("expected a number from 0")
}

fn traced_thread(text: &str) -> Result<TracedThread, &'static str> {
    let indices = |text: &str| {
        let parts = text.trim_matches(['(', ')', ' ']).split(',').map(|it| it.trim().parse().ok());
        let indices = parts.collect::<Option<Vec<u32>>>().filter(|it| it.len() <= 3);
        indices.ok_or("expected X[,Y[,Z]], or a thread and a block such as 5@2")
    };
    let (thread, block) = text.split_once('@').map_or((text, None), |(a, b)| (a, Some(b)));
    Ok(TracedThread { thread: indices(thread)?, block: block.map(indices).transpose()? })
}

fn binding(text: &str) -> Result<Binding, String> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok(Binding { name: name.trim().into(), value: value.trim().into() })
}
