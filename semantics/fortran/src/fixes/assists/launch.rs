//! Writes a host subroutine that launches a kernel.

use cuf_base::diagnostic::{Edit, Fix};
use cuf_syntax::Span;

use super::coverage::threads_needed;
use super::declarations;
use super::implicit_none::type_for;
use super::writing::{differs_between_builds, file_of, indent_of, lines, typed_text};
use crate::fixes::lines::insert_after;
use crate::hir::{CudaAttr, Decl, Expr, ExprId, Intent, Site, StmtKind, UnitKind};
use crate::{ArrayForm, Attrs, Body, Name, Space, SymbolId, SymbolKind, Type, modules};

/// For one, two and three axes.
const BLOCKS: [&[u32]; 3] = [&[256], &[32, 8], &[32, 4, 2]];
const MAX_NAME: usize = 63;

pub fn offer(body: &Body<'_>, place: Span) -> Option<Fix> {
    let (db, unit) = (body.sema.db, body.unit);
    let is_kernel = body.space() == Space::Global
        && !unit.is_interface_body
        && body.span(Site::Header).contains(place);
    let module = body.host().filter(|it| is_kernel && it.unit.kind == UnitKind::Module)?;
    let kernel = unit.spelling(unit.name?);
    let name = format!("launch_{kernel}");
    let is_taken = |name: &str| {
        let name = Name::new(name);
        body.lookup(name, &[]).is_some()
            || unit.idents.values().any(|it| Name::new(it.as_str()) == name)
    };
    if name.len() > MAX_NAME
        || is_taken(&name)
        || module.scope.is_open()
        || modules::is_named_elsewhere(db, file_of(body), Name::new(&name))
        || differs_between_builds(body, body.spans().whole)
    {
        return None;
    }
    let mut dummies: Vec<SymbolId> =
        body.procedure()?.dummies.iter().copied().collect::<Option<_>>()?;
    let arguments: Vec<_> =
        dummies.iter().map(|&it| body.symbol(it).spelling.to_string()).collect();
    let fresh =
        |base: &str| [base.to_owned(), format!("the_{base}")].into_iter().find(|it| !is_taken(it));
    let (grid, block, bytes) = (fresh("grid")?, fresh("block")?, fresh("shared_bytes")?);
    let mut inside = vec!["use cudafor, only: dim3".to_owned()];
    for (stmt, decl) in declarations(body) {
        let Decl::Use(it) = decl else { continue };
        let library = body.sema.bundled_module(body.resolution(it.module.id).symbol()?);
        if library.is_none_or(|it| it.as_str().starts_with("iso_")) {
            inside.push(typed_text(body, stmt)?.to_owned());
        }
    }
    inside.push("implicit none".to_owned());
    // Scalars come first, since bounds name them.
    dummies.sort_by_key(|&it| body.symbol(it).array.is_some());
    inside.extend(dummies.iter().map(|&it| declaration(body, it)).collect::<Option<Vec<_>>>()?);

    let (mut shape, mut given) = (vec![grid.clone(), block.clone()], Vec::new());
    match threads_needed(body) {
        Some(extents) => {
            let sizes = BLOCKS.get(extents.len() - 1)?;
            let blocks = extents
                .iter()
                .zip(*sizes)
                .map(|(extent, size)| format!("({extent} + {}) / {size}", size - 1));
            let dim3 = |items: Vec<String>| {
                format!("dim3({}{})", items.join(", "), ", 1".repeat(3 - items.len()))
            };
            inside.push(format!("type(dim3) :: {grid}, {block}"));
            inside.push(format!("{block} = {}", dim3(sizes.iter().map(u32::to_string).collect())));
            inside.push(format!("{grid} = {}", dim3(blocks.collect())));
        }
        // Only the caller can know the shape.
        None => {
            inside.push(format!("type(dim3), intent(in) :: {grid}, {block}"));
            let mut shared = body.symbols().filter(|it| it.1.cuda == Some(CudaAttr::Shared));
            if shared.any(|it| it.1.array.is_some() && it.1.shape.size().is_none()) {
                inside.push(format!("integer, intent(in) :: {bytes}"));
                shape.push(bytes);
            }
            given.clone_from(&shape);
        }
    }
    inside.push(format!("call {kernel}<<<{}>>>({})", shape.join(", "), arguments.join(", ")));
    given.extend(arguments);

    let end = Site::from(unit.end.at?);
    let outer = indent_of(body, end)?;
    let first = unit.statements().find_map(|it| indent_of(body, it.into()));
    let head = lines(body, outer, &[format!("subroutine {name}({})", given.join(", "))]);
    let text = [
        "\n".to_owned(),
        head,
        lines(body, first.unwrap_or(outer), &inside),
        lines(body, outer, &[format!("end subroutine {name}")]),
    ];
    let edit = Edit { text: text.concat(), ..insert_after(body, end, "")? };
    Some(Fix::suggested(format!("Write `{name}`, which launches this kernel"), [edit]))
}

/// A kernel's dummy, as the host declares it.
fn declaration(body: &Body<'_>, id: SymbolId) -> Option<String> {
    let symbol = body.symbol(id);
    let unusual = Attrs::OPTIONAL | Attrs::POINTER | Attrs::ALLOCATABLE;
    let has_length = symbol.length.is_some() || symbol.array_form() == Some(ArrayForm::AssumedRank);
    if symbol.kind != SymbolKind::Variable
        || symbol.has(unusual)
        || has_length
        || !symbol.ignore.is_empty()
    {
        return None;
    }
    let mut text = match symbol.stmt.map(|it| &body.unit[it].kind) {
        _ if symbol.has(Attrs::IMPLICIT_TYPE) => type_for(body, id)?,
        Some(StmtKind::Decl(decl)) => {
            let Decl::Entities { ty, .. } = &**decl else { return None };
            let is_local_type =
                matches!(symbol.ty, Type::Derived { def, .. } if def.unit == body.id);
            typed_text(body, ty.at)
                .filter(|_| !is_local_type && ty.kind.is_none_or(|it| host_can_read(body, it)))?
                .to_owned()
        }
        _ => return None,
    };
    text += match (symbol.has(Attrs::VALUE), symbol.cuda) {
        (true, _) => ", value",
        (false, None | Some(CudaAttr::Device)) => ", device",
        (false, Some(CudaAttr::Managed)) => ", managed",
        _ => return None,
    };
    text += match symbol.intent {
        Some(Intent::In) => ", intent(in)",
        _ => "",
    };
    text += if symbol.has(Attrs::CONTIGUOUS) { ", contiguous" } else { "" };
    let bound = |expr: Option<ExprId>| match expr {
        Some(it) => typed_text(body, it).filter(|_| host_can_read(body, it)).map(Some),
        None => Some(None),
    };
    let dims = symbol.dims().iter().map(|dim| {
        let open = if symbol.array_form() == Some(ArrayForm::AssumedSize) { "*" } else { "" };
        Some(match (bound(dim.lower.expr)?, bound(dim.upper.expr)?.unwrap_or(open)) {
            (None, "") => ":".to_owned(),
            (None, upper) => upper.to_owned(),
            (Some(lower), upper) => format!("{lower}:{upper}"),
        })
    });
    let dims = dims.collect::<Option<Vec<_>>>()?.join(", ");
    Some(format!(
        "{text} :: {}{}",
        symbol.spelling,
        if dims.is_empty() { dims } else { format!("({dims})") }
    ))
}

/// Whether a host procedure beside the kernel, with the same dummies, gets the same value.
pub fn host_can_read(body: &Body<'_>, root: ExprId) -> bool {
    let mut can = true;
    body.unit.walk_expr(root, |expr| {
        match &body.unit[expr] {
            Expr::Apply { base, args } if body.call(expr).is_some() => {
                let name = body.unit.root_name(*base).map_or("", |it| it.name.as_str());
                let is_dummy = |it: ExprId| {
                    body.last_symbol(it).is_some_and(|it| body.symbol(it).has(Attrs::DUMMY))
                };
                if matches!(name, "size" | "ubound")
                    && args.first().is_some_and(|it| {
                        is_dummy(it.value) && matches!(body.unit[it.value], Expr::Name(_))
                    })
                {
                    can &= args[1..].iter().all(|it| host_can_read(body, it.value));
                    return false;
                }
                can &= matches!(
                    name,
                    "max" | "min" | "kind" | "selected_real_kind" | "selected_int_kind"
                );
            }
            Expr::Name(name) if let Some(id) = body.resolution(name.id).symbol() => {
                let symbol = body.symbol(id);
                let is_library =
                    body.sema.bundled_module(id).is_some_and(|it| !it.as_str().starts_with("iso_"));
                can &= symbol.has(Attrs::VALUE)
                    || symbol.kind == SymbolKind::Parameter && id.unit != body.id && !is_library;
            }
            _ => {}
        }
        true
    });
    can
}
