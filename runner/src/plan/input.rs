//! An argument or a module variable, and the value that it is given.

use anyhow::{Context, Result, bail, ensure};
use cuf_base::spelling;
use cuf_codegen::Variable;
use cuf_ir::{BinaryOp, DataType, Dimension, ImageType, Passing, Space, Storage, Type, descriptor};

use super::Subject;
use super::components::Component;
use crate::data::pixels::{self, Format};
use crate::data::source::Source;
use crate::data::{Form, flattened, product};
use crate::joined;
use crate::options::{Binding, LaunchOptions};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Value,
    Buffer,
    /// An array that is passed, or held, with its bounds.
    Descriptor,
    /// An OpenCL `__local` pointer.
    Shared,
    Reduction(BinaryOp),
    Image(ImageType),
}

#[derive(Debug, Clone)]
pub struct Input<'a> {
    pub name: &'a str,
    pub role: Role,
    pub data: &'a DataType,
    pub dimensions: &'a [Dimension],
    pub variable: Option<&'a Variable>,
    pub component: Option<&'a Component>,
    pub may_read: bool,
    pub may_write: bool,
    is_fortran: bool,
    pub is_sampler: bool,

    /// Absent until one is chosen, and for a variable that keeps its initial value.
    pub source: Option<Source>,
    /// The source as `--arg` spells it.
    pub text: String,
    pub is_given: bool,
    pub form: Option<Form>,
    /// A scalar's bytes.
    pub value: Option<Vec<u8>>,
    /// For each dimension, fastest first.
    pub lower: Vec<i64>,
    pub extents: Vec<u64>,
    pub has_given_lower_bounds: bool,
    pub stream: u32,
}

/// The kernel's inputs, with what the options say about them.
pub fn bind<'a>(subject: Subject<'a>, options: &LaunchOptions) -> Result<Vec<Input<'a>>> {
    let (entry, kernel) = (subject.entry, &subject.entry.kernel);
    let is_fortran = kernel.language.is_fortran();
    let new = |name, role, data, dimensions| Input::new(name, role, data, dimensions, is_fortran);
    let mut inputs = Vec::new();
    for (index, argument) in kernel.arguments.iter().enumerate() {
        let role = match argument.passing {
            Passing::Value | Passing::Sampler => Role::Value,
            Passing::Image(ty) => Role::Image(ty),
            Passing::Buffer => Role::Buffer,
            Passing::Descriptor => Role::Descriptor,
            Passing::Shared => Role::Shared,
            Passing::Reduction(op) => Role::Reduction(op),
        };
        let may_write = entry.may_write[index] && !matches!(role, Role::Value | Role::Shared);
        let input = new(&argument.name, role, &argument.data, &argument.dimensions);
        let is_sampler = argument.passing == Passing::Sampler;
        let mut input = Input { may_write, may_read: entry.may_read[index], is_sampler, ..input };
        if is_sampler {
            input.choose("clamp_to_edge,nearest")?;
        }
        inputs.push(input);
    }
    for variable in subject.variables {
        let global = &variable.global;
        if global.space != Space::Shared && !global.immutable && !global.name.is_empty() {
            let role =
                if global.storage == Storage::Descriptor { Role::Descriptor } else { Role::Buffer };
            let (may_read, may_write) = (variable.may_read, variable.may_write);
            let input = new(&global.name, role, &global.data, &global.dimensions);
            inputs.push(Input { variable: Some(variable), may_read, may_write, ..input });
        }
    }
    for component in subject.components {
        let role = if component.rank == 0 { Role::Buffer } else { Role::Descriptor };
        let input = new(&component.name, role, &component.data, &component.dimensions);
        let (may_read, may_write) = (component.may_read, component.may_write);
        inputs.push(Input { component: Some(component), may_read, may_write, ..input });
    }

    type Apply<'a> = fn(&mut Input<'a>, &str) -> Result<()>;
    let kinds: [(&[Binding], Apply); 3] = [
        (&options.arguments, Input::give),
        (&options.lower_bounds, Input::give_lower_bounds),
        (&options.streams, Input::give_stream),
    ];
    for (bindings, apply) in kinds {
        let mut seen = Vec::new();
        for binding in bindings.iter().rev() {
            let index = find(&inputs, &binding.name, &kernel.name)?;
            if !seen.contains(&index) {
                let applied = apply(&mut inputs[index], &binding.value);
                applied.with_context(|| format!("argument `{}`", binding.name))?;
                seen.push(index);
            }
        }
    }
    Ok(inputs)
}

pub fn find(inputs: &[Input], name: &str, kernel: &str) -> Result<usize> {
    let is_named =
        |it: &Input| it.name == name || it.is_fortran && it.name.eq_ignore_ascii_case(name);
    inputs.iter().position(is_named).with_context(|| {
        let names = || inputs.iter().map(|input| input.name);
        let advice = match spelling::nearest(name, names()) {
            _ if inputs.is_empty() => "it takes none".into(),
            Some(nearest) => {
                format!("did you mean `{nearest}`? It takes {}", joined(names(), ", "))
            }
            None => format!("it takes {}", joined(names(), ", ")),
        };
        format!("`{kernel}` has no argument `{name}`, and uses no such module variable; {advice}")
    })
}

impl<'a> Input<'a> {
    pub fn new(
        name: &'a str,
        role: Role,
        data: &'a DataType,
        dimensions: &'a [Dimension],
        is_fortran: bool,
    ) -> Input<'a> {
        Input {
            name,
            role,
            data,
            dimensions,
            variable: None,
            component: None,
            may_read: true,
            may_write: false,
            is_fortran,
            is_sampler: false,
            source: None,
            text: "its initial value".into(),
            is_given: false,
            form: None,
            value: None,
            lower: Vec::new(),
            extents: Vec::new(),
            has_given_lower_bounds: false,
            stream: 0,
        }
    }

    pub fn observe(&mut self, seen: &crate::observed::Seen) {
        (self.value, self.lower, self.extents) =
            (seen.value.clone(), seen.lower.clone(), seen.extents.clone());
        (self.is_given, self.has_given_lower_bounds) = (true, true);
    }

    /// A component of an array has one more dimension than this, for the array's elements.
    pub fn rank(&self) -> usize {
        self.component.map_or(self.dimensions.len(), |it| it.rank)
    }

    /// Its extents, if its declaration fixes them.
    pub fn constant_shape(&self) -> Option<Vec<u64>> {
        self.dimensions
            .iter()
            .map(|it| u64::try_from(it.extent.as_ref()?.constant()?).ok())
            .collect()
    }

    pub fn is_scalar(&self) -> bool {
        self.dimensions.is_empty() && self.role != Role::Shared
    }

    /// In C, what the host has not set is zero; a table in constant memory is always set.
    pub fn has_initial_value(&self) -> bool {
        self.variable.is_some_and(|variable| {
            variable.global.initializer.is_some() && self.role != Role::Descriptor
                || !self.is_fortran && variable.global.space == Space::Global && self.may_write
        })
    }

    pub fn initial_bytes(&self) -> Vec<u8> {
        let initial = self.variable.and_then(|variable| variable.global.initializer.clone());
        let mut bytes = initial.unwrap_or_default();
        bytes.resize(self.bytes() as usize, 0);
        bytes
    }

    /// On the device.
    pub fn bytes(&self) -> u64 {
        if let Role::Image(_) = self.role {
            return product(&self.given_extents()).saturating_mul(self.data.size());
        }
        self.form.as_ref().map_or(0, Form::bytes)
    }

    fn give(&mut self, text: &str) -> Result<()> {
        self.is_given = true;
        if self.role == Role::Shared {
            let bytes = text.parse::<u32>().ok().filter(|&bytes| bytes > 0);
            let bytes = bytes.context("a __local pointer takes a count of bytes")?;
            let item = DataType::Unsigned(Type::I8);
            self.form = Some(Form { item, shape: vec![bytes.into()], column_major: false });
            return Ok(());
        }
        if let Role::Image(_) = self.role {
            self.choose(text)?;
            return self.format().map(drop);
        }
        // With one place to fill, `1,2` can only be the two parts.
        let is_pair =
            self.is_scalar() && matches!(self.data, DataType::Complex(_)) && text.contains(',');
        self.choose(&if is_pair { format!("({text})") } else { text.into() })?;
        let (Some(form), size) = (&self.form, self.data.size()) else { return Ok(()) };
        let (items, per_element) = (form.items(), size / form.item.size().max(1));
        if self.is_scalar() {
            ensure!(form.bytes() == size, "it takes {per_element} of {}, not {items}", form.item);
        }
        ensure!(
            items.is_multiple_of(per_element),
            "each {} takes {per_element} of {}, but there are {items}",
            self.data,
            form.item
        );
        if self.role == Role::Descriptor {
            let (rank, extents) = (self.dimensions.len(), self.given_extents());
            ensure!(
                extents.len() == rank,
                "it has rank {rank}, but is given rank {}",
                extents.len()
            );
            self.extents = extents;
        }
        Ok(())
    }

    pub fn choose(&mut self, text: &str) -> Result<()> {
        let (source, form) = match self.role {
            Role::Image(_) => Source::parse_image(text, self.data)?,
            _ if self.is_sampler => {
                Source::parse(&pixels::sampler(text)?.to_string(), self.data, false)?
            }
            _ => Source::parse(text, self.data, self.is_fortran)?,
        };
        (self.source, self.text) = (Some(source), text.into());
        self.form = form.or(self.form.take());
        Ok(())
    }

    /// Of an image that has its shape.
    pub fn format(&self) -> Result<Option<Format>> {
        let (Role::Image(ty), Some(form)) = (self.role, &self.form) else { return Ok(None) };
        Format::of(form, ty, self.data).map(Some)
    }

    /// An allocatable or a pointer has the lower bounds that the host gave it.
    pub fn defers_lower_bounds(&self) -> bool {
        let is_fixed = |it: &Dimension| matches!(it.lower, Some(cuf_ir::Formula::Const(_)));
        self.role == Role::Descriptor && !self.dimensions.iter().any(is_fixed)
    }

    fn give_lower_bounds(&mut self, text: &str) -> Result<()> {
        ensure!(self.defers_lower_bounds(), "its declaration fixes its lower bounds");
        self.has_given_lower_bounds = true;
        let bounds: Result<Vec<i32>, _> =
            text.split(',').map(|bound| bound.trim().parse()).collect();
        let rank = self.rank();
        let bounds = bounds.ok().filter(|bounds| bounds.len() == rank);
        let bounds = bounds.with_context(|| format!("--lbound takes {rank} integers for it"))?;
        self.lower = bounds.into_iter().map(i64::from).collect();
        Ok(())
    }

    fn give_stream(&mut self, text: &str) -> Result<()> {
        ensure!(!matches!(self.role, Role::Value | Role::Shared), "only a buffer has a stream");
        self.stream = text.parse().ok().context("--stream takes a number from 0")?;
        Ok(())
    }

    /// In elements, fastest first; empty if it has no form yet.
    pub fn given_extents(&self) -> Vec<u64> {
        match &self.form {
            None => Vec::new(),
            Some(form) if let Role::Image(ty) = self.role => {
                form.shape.iter().take(ty.rank()).rev().copied().collect()
            }
            Some(form) if form.item == *self.data && !form.shape.is_empty() => form.extents(),
            Some(form) => vec![form.bytes() / self.data.size().max(1)],
        }
    }

    /// Compares the array that was given with its declaration.
    pub fn check_extents(&self, declared: &[Option<u64>]) -> Result<()> {
        let given = self.given_extents();
        let describe = |extents: &[Option<u64>]| {
            let mut extents: Vec<_> =
                extents.iter().map(|it| it.map_or("*".into(), |n| n.to_string())).collect();
            if !self.is_fortran {
                extents.reverse();
            }
            extents.join(" x ")
        };
        let known: Vec<u64> = declared.iter().map_while(|extent| *extent).collect();
        let (have, want) = (product(&given), product(&known));
        let leading = declared.len().saturating_sub(1).min(known.len());
        let is_skewed = given.len() == declared.len() && given[..leading] != known[..leading];
        let is_static = self.variable.is_some() && self.role == Role::Buffer;
        let is_whole = known.len() == declared.len() && !declared.is_empty();
        let problem = match () {
            _ if is_whole && have < want => "is too small",
            _ if is_skewed => "has the wrong shape",
            _ if is_static && have > want => "is too large",
            _ => return Ok(()),
        };
        let given: Vec<_> = given.into_iter().map(Some).collect();
        bail!("the array {problem}: {} where {} is declared", describe(&given), describe(declared))
    }

    /// Fixes the extents: those given, or else `extents`.
    pub fn settle(&mut self, mut extents: Vec<u64>) -> Result<()> {
        if let Role::Image(_) = self.role {
            let shape = extents.iter().rev().copied().chain([4]).collect();
            self.form.get_or_insert(Form {
                item: flattened(self.data).0,
                shape,
                column_major: false,
            });
            self.extents = self.given_extents();
            return Ok(());
        }
        if let Some(form) = &self.form {
            if self.role == Role::Descriptor {
                return Ok(());
            }
            if let Some((last, leading)) = extents.split_last_mut() {
                *last = form.bytes() / product(leading).saturating_mul(self.data.size()).max(1);
            }
            // A list or a flat file takes the declared shape.
            let is_flat = form.shape.len() == 1 && form.item == *self.data && extents.len() > 1;
            let is_file = matches!(self.source, Some(Source::File(_)));
            if is_flat && !is_file && product(&extents) == form.items() {
                self.form = Some(self.form_of(&extents));
            }
        } else {
            self.form = Some(self.form_of(&extents));
        }
        self.extents = extents;
        Ok(())
    }

    fn form_of(&self, extents: &[u64]) -> Form {
        let (item, count) = flattened(self.data);
        let mut shape = extents.to_vec();
        match shape.first_mut() {
            Some(fastest) => *fastest = fastest.saturating_mul(count),
            None if item != *self.data => shape.push(count),
            None => {}
        }
        if !self.is_fortran {
            shape.reverse();
        }
        Form { item, shape, column_major: self.is_fortran }
    }

    /// Its base is null. Absent until the extents are known.
    pub fn descriptor(&self) -> Option<Vec<u8>> {
        let rank = self.rank();
        let mut bytes = vec![0; descriptor::size(rank) as usize];
        let mut stride = self.data.size();
        for dimension in 0..rank {
            let extent = *self.extents.get(dimension)?;
            let fields = [
                (
                    descriptor::lower(dimension),
                    self.lower.get(dimension).map_or(1, |&it| it as u64),
                ),
                (descriptor::extent(dimension), extent),
                (descriptor::stride(dimension), stride),
            ];
            for (offset, value) in fields {
                bytes[offset as usize..][..8].copy_from_slice(&value.to_le_bytes());
            }
            stride = stride.saturating_mul(extent);
        }
        Some(bytes)
    }
}
