use cuf_base::diagnostic::{Diagnostic, declare_rule};
use cuf_c::host::{At, Class, Datum, Event, Measure, Operand, Origin, allocator, runtime_name};
use cuf_ir::flow::{Operator, Term, Unknown};

use super::memory::{Context, Extent, extent, span_of};
use super::runtime_calls::prototype_of;

declare_rule! {
    /// ## What it does
    /// Finds copies, fills and allocations of HIP, CUDA and OpenCL whose size counts elements and not
    /// bytes, and those that are larger than the memory that they work on.
    ///
    /// ## Why is this bad?
    /// Without `sizeof`, only the first part of the data is moved, and no call fails. A copy that is
    /// too large fails, or overwrites other data.
    ///
    /// ## Example
    /// ```cpp
    /// hipMalloc(&d, n * sizeof(float));
    /// hipMemcpy(d, h, n, hipMemcpyHostToDevice);
    /// ```
    /// Use instead:
    /// ```cpp
    /// hipMemcpy(d, h, n * sizeof(float), hipMemcpyHostToDevice);
    /// ```
    pub BYTE_COUNT: "byte-count", Warning
}

/// The position of a call's size, and those of the buffers that it applies to.
fn roles(event: &Event) -> Option<(usize, Vec<usize>)> {
    Some(match (event.name(), runtime_name(event.name())) {
        ("clEnqueueReadBuffer" | "clEnqueueWriteBuffer", _) => (4, vec![1, 5]),
        (".enqueueReadBuffer" | ".enqueueWriteBuffer", _) => (4, vec![1, 5]),
        ("clEnqueueCopyBuffer", _) => (5, vec![1, 2]),
        ("clCreateBuffer", _) => (2, vec![3]),
        (name, Some(_)) if let Some(allocator) = allocator(name) => (allocator.size?, Vec::new()),
        (_, Some(it)) if it.starts_with("Memcpy") || matches!(it, "Memset" | "MemsetAsync") => {
            let prototype = prototype_of(event)?;
            let buffers =
                ["dst", "src", "devPtr"].into_iter().filter_map(|it| prototype.position(&[it]));
            (prototype.position(&["sizeBytes", "count"])?, buffers.collect())
        }
        _ => return None,
    })
}

pub fn check<'db>(cx: &Context<'db>, at: At, event: &'db Event) -> Option<Diagnostic> {
    let (size, buffers) = roles(event)?;
    let (size, buffers) =
        (event.operands.get(size)?, buffers.iter().filter_map(|&it| event.operands.get(it)));
    let (count, span) = (size.term()?, span_of(size, event));
    // With elements as wide as a pointer, it is at least the size of one.
    let is_measured = |it: &&Operand| {
        it.slot().is_some_and(|it| Some(it.name()) == size.size_of.as_deref())
            && it.pointee.as_ref().is_some_and(|it| it.bytes.is_some_and(|it| it != 8))
            && !it.is_address
    };
    if let Some(pointer) = buffers.clone().find(is_measured) {
        let message = format!(
            "this is the size of the pointer {}, not of what it points to",
            cx.quote(pointer)
        );
        return Some(Diagnostic::new(&BYTE_COUNT, span, message));
    }
    let sized = |operand: &'db Operand| {
        let origins = cx.host.origins(at, operand);
        let origin =
            origins.only().filter(|it| !origins.has_offset || matches!(it, Origin::Call(_)))?;
        Some((operand, extent(&cx.host, at, origin)?))
    };
    let extents: Vec<(&Operand, Extent)> = buffers.clone().filter_map(sized).collect();
    if let Some((operand, extent)) = extents.iter().find(|it| exceeds(count, &it.1.bytes)) {
        let message = format!(
            "this is {} bytes, but {} has only {}",
            quoted(count),
            cx.quote(operand),
            quoted(&extent.bytes)
        );
        return Some(
            Diagnostic::new(&BYTE_COUNT, span, message).label(extent.span, "its size is set here"),
        );
    }
    let allocated =
        event.operands.first()?.allocated.as_ref().filter(|_| allocator(event.name()).is_some());
    let elements =
        buffers.filter(|it| it.datum.class == Class::Pointer).filter_map(|it| it.pointee.as_ref());
    // A template must work for types of any size.
    let bytes = |it: &Datum| if it.class == Class::Generic { Some(2) } else { it.bytes };
    let element = elements.chain(allocated).filter_map(bytes).min();
    let element =
        i64::try_from(element.filter(|&it| it > 1 && size.measure != Measure::Bytes)?).ok()?;
    let scaled = Term::binary(Operator::Multiply, count.clone(), Term::Const(element));
    let whole = extents.iter().find(|it| it.1.is_scaled && it.1.bytes.equals(&scaled));
    let is_ragged = || {
        [1, 3].iter().any(|&seed| {
            count.evaluate(&mut |it| odd(it, seed)).is_some_and(|it| it % element != 0)
        })
    };
    (whole.is_some() || size.measure == Measure::Counts && is_ragged()).then(|| {
        let name = event.name().trim_start_matches('.');
        let count = cx.written(size).map_or("this".to_owned(), |it| format!("`{it}`"));
        let message = format!("`{name}` takes a size in bytes, but {count} counts elements");
        let warning = Diagnostic::new(&BYTE_COUNT, span, message)
            .help("multiply it by the `sizeof` of an element");
        whole
            .iter()
            .fold(warning, |warning, it| warning.label(it.1.span, "this has that many elements"))
    })
}

fn quoted(term: &Term) -> String {
    term.constant().map_or_else(|| format!("`{term}`"), |it| it.to_string())
}

fn odd(unknown: &Unknown, seed: i64) -> Option<i64> {
    Some(seed * (2 * i64::from(unknown.number % 64) + 101))
}

/// Whether one size is the larger for small and large values of the unknowns that both have.
fn exceeds(count: &Term, room: &Term) -> bool {
    let [own, other] = [count, room].map(Term::unknowns);
    let is_larger = |seed: i64| {
        let values = [count, room]
            .map(|it| it.evaluate(&mut |it| if seed == 0 { Some(2) } else { odd(it, seed) }));
        matches!(values, [Some(count), Some(room)] if count > room && room > 0)
    };
    own.iter().all(|it| other.contains(it))
        && other.iter().all(|it| own.contains(it))
        && [0, 1, 64].into_iter().all(is_larger)
}
