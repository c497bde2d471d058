//! Symbols as declarations and sentences.

use cuf_fortran::hir::{CudaAttr, Expr, ExprId, Intent, Length, Site, UnitKind};
use cuf_fortran::intrinsics::{self, Class, Intrinsic};
use cuf_fortran::{
    ArrayForm, Attrs, Callee, Choice, Procedure, Space, Symbol, SymbolId, SymbolKind, Type,
};
use cuf_syntax::{Span, TextRange};

use super::Fortran;
use super::scope::FortranScope;
use crate::ide::frontend::{Description, Frontend, Handle};
use crate::ide::{code, manuals, markdown, text_at};

const MAX_LINES: usize = 40;
const MAX_VALUE_BYTES: usize = 200;

const ATTRIBUTES: [(Attrs, &str); 10] = [
    (Attrs::ALLOCATABLE, "allocatable"),
    (Attrs::POINTER, "pointer"),
    (Attrs::CONTIGUOUS, "contiguous"),
    (Attrs::TARGET, "target"),
    (Attrs::VALUE, "value"),
    (Attrs::OPTIONAL, "optional"),
    (Attrs::SAVE, "save"),
    (Attrs::VOLATILE, "volatile"),
    (Attrs::ASYNCHRONOUS, "asynchronous"),
    (Attrs::PROTECTED, "protected"),
];

pub(super) fn describe(fortran: Fortran<'_>, handle: Handle) -> Description {
    match handle {
        Handle::Fortran(id) | Handle::BindingLabel(id) => describe_symbol(fortran, id),
        Handle::Intrinsic(name) => {
            intrinsics::lookup_declared(name).map(describe_intrinsic).unwrap_or_default()
        }
        Handle::Undeclared(name) => Description {
            code: format!("external {name}"),
            facts: vec!["Not defined in this project.".to_owned()],
            statements: Vec::new(),
        },
        Handle::C(_) | Handle::Macro(_) => Description::default(),
    }
}

fn describe_intrinsic(intrinsic: &Intrinsic) -> Description {
    let class = match intrinsic.class {
        Class::Elemental => "elemental function",
        Class::TypeInquiry | Class::Inquiry => "inquiry function",
        Class::Transformational | Class::Runtime => "function",
        Class::PureSubroutine | Class::Subroutine => "subroutine",
    };
    let side = if intrinsic.device { "on the host and on the device" } else { "on the host only" };
    Description {
        code: intrinsic.forms.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"),
        facts: [intrinsic.doc.clone(), format!("Intrinsic {class}. Runs {side}.")]
            .into_iter()
            .chain(manuals::of_intrinsic(intrinsic))
            .collect(),
        statements: Vec::new(),
    }
}

fn describe_symbol(fortran: Fortran<'_>, id: SymbolId) -> Description {
    let (sema, symbol) = (fortran.sema, fortran.sema.symbol(id));
    if let Some(intrinsic) =
        intrinsics::lookup_declared(symbol.name).filter(|_| symbol.kind == SymbolKind::Intrinsic)
    {
        return describe_intrinsic(intrinsic);
    }
    let is_external = matches!(symbol.kind, SymbolKind::DeclaredProcedure { interface: None, .. })
        && !symbol.has(Attrs::DUMMY | Attrs::POINTER);
    if let Some(defined) = is_external.then(|| sema.external(fortran.unit, symbol.name)).flatten() {
        return describe_symbol(fortran, defined);
    }
    let interface = sema.interface(id);
    let parts: Vec<SymbolId> = match &symbol.kind {
        SymbolKind::Generic { specifics } => specifics.clone(),
        SymbolKind::DerivedType(_) => sema.components(id),
        _ => interface
            .iter()
            .flat_map(|it| it.dummies.iter().flatten().chain(&it.result))
            .copied()
            .collect(),
    };
    let mut code = heading(fortran, id);
    parts
        .iter()
        .take(MAX_LINES)
        .for_each(|&part| code += &format!("\n  {}", heading(fortran, part)));
    if parts.len() > MAX_LINES {
        code += &format!("\n  ! and {} more", parts.len() - MAX_LINES);
    }
    let facts = [
        interface.map(|it| where_it_runs(it.space)),
        where_it_lives(fortran, id),
        implicit_note(symbol),
    ]
    .into_iter()
    .flatten();
    let manual = sema.bundled_module(id).and_then(|it| manuals::of_module(it.as_str()));
    let facts = facts.map(str::to_owned).chain(container(fortran, id)).chain(manual);
    let documented = [Some(id), sema.interface_symbol(id)].into_iter().flatten();
    Description {
        code,
        facts: facts.collect(),
        statements: documented.filter_map(|it| statement_of(fortran, it)).collect(),
    }
}

/// The statement that declares a symbol, if it has one to itself.
pub(super) fn statement_of(fortran: Fortran<'_>, id: SymbolId) -> Option<Span> {
    let site = fortran
        .sema
        .symbol(id)
        .stmt
        .map(Site::Stmt)
        .filter(|_| !id.is_unit())
        .or(id.is_unit().then_some(Site::Header))?;
    let span = fortran.hir_of(id.unit).spans(id.unit.id).of(site);
    // The span of a type or an interface may run to its end.
    let length = code::masked(fortran.sema.db, fortran.sema.db.file(span.file))
        .get(std::ops::Range::<usize>::from(span.range))?
        .find('\n');
    Some(length.map_or(span, |length| {
        Span::new(span.file, TextRange::at(span.range.start(), (length as u32).into()))
    }))
}

/// A symbol's declaration, on one line.
pub(super) fn heading(fortran: Fortran<'_>, id: SymbolId) -> String {
    let (sema, symbol) = (fortran.sema, fortran.sema.symbol(id));
    let name = symbol.spelling;
    if let Some(procedure) = sema.interface(id) {
        let dummies: Vec<_> = procedure
            .dummies
            .iter()
            .map(|it| it.map_or("*", |it| sema.symbol(it).spelling.as_str()))
            .collect();
        return format!("{}{name}({})", prefix(procedure), dummies.join(", "));
    }
    match &symbol.kind {
        SymbolKind::Unit => match fortran.hir_unit(id.unit).kind {
            UnitKind::Program => format!("program {name}"),
            UnitKind::Submodule => format!("submodule {name}"),
            UnitKind::BlockData => format!("block data {name}"),
            _ => format!("module {name}"),
        },
        SymbolKind::Generic { .. } => format!("interface {name}"),
        SymbolKind::DerivedType(derived) => match derived.parent {
            Some(parent) => format!("type, extends({}) :: {name}", sema.symbol(parent).spelling),
            None => format!("type :: {name}"),
        },
        SymbolKind::Namelist => format!("namelist /{name}/"),
        SymbolKind::ConstructName => format!("{name}:"),
        SymbolKind::Intrinsic => format!("intrinsic {name}"),
        SymbolKind::Associate { selector } => {
            format!("{} => {}", entity(fortran, id), source(fortran, id, *selector))
        }
        _ if symbol.ty.is_unknown()
            && (symbol.is_procedure() || matches!(symbol.kind, SymbolKind::Binding { .. })) =>
        {
            format!("procedure {name}")
        }
        _ => entity(fortran, id),
    }
}

/// All that stands before a procedure's name.
pub(super) fn prefix(procedure: &Procedure) -> String {
    let space = match procedure.space {
        Space::Host => "",
        Space::Device => "attributes(device) ",
        Space::HostDevice => "attributes(host, device) ",
        Space::Global => "attributes(global) ",
        Space::GridGlobal => "attributes(grid_global) ",
    };
    let purity = if procedure.is_elemental {
        "elemental "
    } else if procedure.is_pure {
        "pure "
    } else {
        ""
    };
    format!(
        "{space}{purity}{} ",
        if procedure.result.is_some() { "function" } else { "subroutine" }
    )
}

fn entity(fortran: Fortran<'_>, id: SymbolId) -> String {
    let symbol = fortran.sema.symbol(id);
    let ty = match (symbol.ty, symbol.length) {
        (Type::Character { length: None, .. }, Some(Length::Assumed)) => {
            "character(len=*)".to_owned()
        }
        (Type::Character { length: None, .. }, Some(Length::Deferred)) => {
            "character(len=:)".to_owned()
        }
        (Type::Character { length: None, .. }, Some(Length::Expr(length))) => {
            format!("character(len={})", source(fortran, id, length))
        }
        (Type::Character { length: Some(length), .. }, _) => format!("character(len={length})"),
        (ty, _) => fortran.sema.describe(ty),
    };
    let intent = symbol.intent.map(|intent| match intent {
        Intent::In => "intent(in)",
        Intent::Out => "intent(out)",
        Intent::InOut => "intent(inout)",
    });
    let special = [
        (symbol.kind == SymbolKind::Parameter).then_some("parameter"),
        symbol.cuda.map(CudaAttr::keyword),
        intent,
    ];
    let plain =
        ATTRIBUTES.iter().filter(|(attribute, _)| symbol.has(*attribute)).map(|&(_, word)| word);
    let attributes: String =
        special.into_iter().flatten().chain(plain).flat_map(|word| [", ", word]).collect();
    let value =
        symbol.value.as_ref().map(ToString::to_string).filter(|it| it.len() <= MAX_VALUE_BYTES);
    let value = value.or_else(|| {
        Some(source(fortran, id, symbol.init?)).filter(|it| it.len() <= MAX_VALUE_BYTES)
    });
    format!(
        "{ty}{attributes} :: {}{}{}",
        symbol.spelling,
        dimensions(fortran, id),
        value.map(|it| format!(" = {it}")).unwrap_or_default()
    )
}

fn dimensions(fortran: Fortran<'_>, id: SymbolId) -> String {
    let symbol = fortran.sema.symbol(id);
    let Some(form) = symbol.array_form() else {
        return symbol
            .shape
            .rank()
            .filter(|&rank| rank > 0)
            .map_or(String::new(), |rank| format!("({})", vec![":"; rank].join(", ")));
    };
    let dims = symbol.dims().iter().map(|dim| {
        let [lower, upper] =
            [dim.lower, dim.upper].map(|bound| bound.expr.map(|it| source(fortran, id, it)));
        match (lower, upper.or((form == ArrayForm::AssumedSize).then(|| "*".to_owned()))) {
            (None, Some(upper)) => upper,
            (lower, upper) => {
                format!("{}:{}", lower.unwrap_or_default(), upper.unwrap_or_default())
            }
        }
    });
    if form == ArrayForm::AssumedRank {
        "(..)".to_owned()
    } else {
        format!("({})", dims.collect::<Vec<_>>().join(", "))
    }
}

/// An expression of the symbol's unit as it was typed, on one line.
fn source(fortran: Fortran<'_>, id: SymbolId, expr: ExprId) -> String {
    let span = fortran.hir_of(id.unit).spans(id.unit.id).of(expr);
    let words = text_at(fortran.sema.db, span).split_whitespace().filter(|&word| word != "&");
    words.collect::<Vec<_>>().join(" ")
}

fn where_it_runs(space: Space) -> &'static str {
    match space {
        Space::Host => "Runs on the host.",
        Space::Device => "Runs on the device.",
        Space::HostDevice => "Runs on the host and on the device.",
        Space::Global | Space::GridGlobal => {
            "A kernel: launched from the host, it runs on the device."
        }
    }
}

fn where_it_lives(fortran: Fortran<'_>, id: SymbolId) -> Option<&'static str> {
    let symbol = fortran.sema.symbol(id);
    let space = fortran.sema.scope(id.unit).space;
    let is_private = space.runs_on_device()
        && (!symbol.has(Attrs::DUMMY | Attrs::SAVE) || symbol.has(Attrs::VALUE));
    Some(match symbol.cuda {
        _ if fortran.sema.bundled_module(id).is_some() => return None,
        Some(CudaAttr::Device) => "Lives in device memory.",
        Some(CudaAttr::Managed | CudaAttr::Unified) => {
            "Lives in managed memory, which both the host and the device reach."
        }
        Some(CudaAttr::Constant) => "Lives in the device's constant memory.",
        Some(CudaAttr::Shared) => "Lives in shared memory, one copy for each block.",
        Some(CudaAttr::Pinned) => "Lives in pinned host memory.",
        Some(CudaAttr::Texture) => "Lives in device memory, read through the texture cache.",
        None if symbol.kind != SymbolKind::Variable => return None,
        None if space == Space::HostDevice => {
            "Lives where its procedure runs: on the host or on the device."
        }
        None if is_private => "Lives on the device, one copy for each thread.",
        None if space.runs_on_device() => "Lives in device memory.",
        None => "Lives in host memory.",
    })
}

fn implicit_note(symbol: &Symbol) -> Option<&'static str> {
    (symbol.has(Attrs::IMPLICIT_TYPE) && symbol.kind == SymbolKind::Variable)
        .then_some("Implicitly typed.")
}

fn container(fortran: Fortran<'_>, id: SymbolId) -> Option<String> {
    let sema = fortran.sema;
    let spelling = |id: SymbolId| markdown::inline(sema.symbol(id).spelling.as_str());
    if let Some(owner) = fortran.owner_of(id) {
        return Some(format!("In type {}.", spelling(owner)));
    }
    let unit = if id.is_unit() { sema.scope(id.unit).host? } else { id.unit };
    (fortran.hir_unit(unit).kind == UnitKind::Module)
        .then(|| format!("In module {}.", spelling(SymbolId::of_unit(unit))))
}

pub(super) fn explain_choice(fortran: Fortran<'_>, place: Span) -> Option<String> {
    let body = FortranScope::at(fortran, place).body?;
    let is_here = |site: Site| match site {
        Site::Expr(expr) => match body.unit[expr] {
            Expr::Apply { base, .. } => {
                body.unit.last_name(base).is_some_and(|name| body.span(name) == place)
            }
            _ => false,
        },
        _ => false,
    };
    let (_, call) = body.calls().find(|&(site, _)| is_here(site))?;
    let generic = call.generic?;
    let count = fortran.implementations(Handle::Fortran(generic)).len();
    let reason = match call.choice {
        _ if call.callee == Callee::Unknown => return None,
        Choice::Direct => return None,
        Choice::OnlyFit => format!("it is the only one of {count} whose arguments fit"),
        Choice::Nearest => {
            "of those that fit, its CUDA attributes are the nearest to the arguments'".to_owned()
        }
        Choice::SameSpace => "of those that fit, it runs where the caller does".to_owned(),
        Choice::NotElemental => "of those that fit, it is not elemental".to_owned(),
        Choice::IntrinsicOverHost => {
            "in device code, an intrinsic beats a specific that runs only on the host".to_owned()
        }
        Choice::Fallback => "no specific fits the arguments".to_owned(),
    };
    let name = fortran.sema.symbol(generic).name;
    Some(format!("Chosen for the generic {}: {reason}.", markdown::inline(name.as_str())))
}
