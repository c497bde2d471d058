//! What the host knows of a kernel loop's integers and arrays when it comes to the loop.

use cuf_ir::flow::{Array, KernelRef, Launch, Shape, Step, Term};
use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::Lowering;
use crate::hir::{KernelDo, StmtId, index};
use crate::{Body, Category, Type};

/// By the [part](cuf_ir::KernelKey::part) of each loop's key. One thread makes all the trips.
pub fn loop_shapes(body: Body<'_>) -> Vec<(u32, Shape)> {
    let lowering = Lowering { describes_loops: true, ..Lowering::new(body, true) };
    let launches = lowering.run().launches().into_iter();
    launches.filter_map(|it| Some((it.kernel.key?, it.shape))).collect()
}

impl Lowering<'_> {
    pub(super) fn describe_loop(&mut self, id: StmtId, nest: &KernelDo) {
        let (body, mut exprs) = (self.body, Vec::new());
        body.unit.walk_stmts(nest.body.as_slice(), &mut |it| {
            body.unit[it].kind.for_each_expr(|root| {
                body.unit.walk_expr(root, |it| {
                    exprs.push(it);
                    true
                })
            })
        });
        let one = || [1; 3].map(Term::Const);
        let (bytes, arguments, scalars, arrays) = Default::default();
        let mut shape = Shape { grid: one(), block: one(), bytes, arguments, scalars, arrays };
        let mut seen = FxHashSet::default();
        for expr in exprs.into_iter().filter(|&it| body.typed(it).category == Category::Variable) {
            let Some((root, name)) = self.path(body, expr) else { continue };
            let (typed, name) = (body.typed(expr), SmolStr::from(name));
            if !seen.insert(name.clone()) {
                continue;
            }
            if typed.shape.is_array() {
                let is_global = body.symbol(root).cuda.is_some()
                    && body.sema.scope(root.unit).exports.is_some();
                let dimensions = self.bounds_of(expr);
                shape.arrays.extend(dimensions.map(|it| Array { name, is_global, dimensions: it }));
            } else if let Type::Integer(_) = typed.ty {
                let list =
                    if typed.cuda.is_some() { &mut shape.scalars } else { &mut shape.arguments };
                list.push((name, self.term(expr)));
            }
        }
        let (span, key) = (body.span(id), Some(index(id) as u32));
        self.b.push(Step::Launch(Box::new(Launch {
            span,
            kernel: KernelRef { file: body.id.file, name: SmolStr::default(), key },
            shape,
            grid_span: span,
            block_span: span,
            bytes_span: None,
            host: body.spans().whole,
            remainders: Default::default(),
            demands: Vec::new(),
        })));
    }
}
