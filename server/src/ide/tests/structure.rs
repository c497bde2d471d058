//! The outline, workspace symbols, folding and selection.

use cuf_syntax::Span;
use expect_test::expect;

use super::at_cursor;
use crate::ide::outline::{self, Item};
use crate::ide::{structure, text_at};

const FORTRAN: &str = "! One.
! Two.
module m
  use cudafor
  use iso_c_binding
  integer, parameter :: n = 4
  type cell
    real :: mass
  end type
contains
  attributes(global) subroutine scale_cells(a)
    real :: a(n)
    if (a(1) > 0) then
      a(1) = a(2$0) + 1
    else
#ifdef ZERO
      a(1) = 0
#endif
    end if
  end subroutine
end module
";

const OPENCL: &str = "//- /k.cl
#define N 4
struct cell {
  float mass;
};
kernel void scale(global float *a) {
  int local_one = 1;
  a[0] = a[1$0] + local_one;
}
";

fn shown(items: &[Item]) -> String {
    let parts = items.iter().map(|it| match &it.children[..] {
        [] => format!("{:?} {}", it.kind, it.name),
        children => format!("{:?} {} {{ {} }}", it.kind, it.name, shown(children)),
    });
    parts.collect::<Vec<_>>().join(", ")
}

#[test]
fn the_outline_nests() {
    let outline =
        |fixture| at_cursor(fixture, |db, cursor| shown(outline::outline(db, cursor.file)));
    assert_eq!(
        outline(FORTRAN),
        "Module m { Constant n, Struct cell { Field mass }, Procedure scale_cells }"
    );
    assert_eq!(outline(OPENCL), "Macro N, Struct cell { Field mass }, Procedure scale");
}

#[test]
fn workspace_symbols_come_best_first() {
    let found = at_cursor(&format!("!- /m.cuf\n{FORTRAN}{OPENCL}"), |db, _| {
        outline::search(db, "SCAL")
            .into_iter()
            .map(|(item, _)| item.name.clone())
            .collect::<Vec<_>>()
    });
    assert_eq!(found, ["scale", "scale_cells"]);
}

#[test]
fn folds_leave_closing_lines_in_sight() {
    let folds = |fixture| {
        at_cursor(fixture, |db, cursor| {
            structure::folds(db, cursor.file)
                .iter()
                .map(|it| format!("{}-{} {:?}", it.first_line, it.last_line, it.kind))
                .collect::<Vec<_>>()
                .join(", ")
        })
    };
    assert_eq!(
        folds(FORTRAN),
        "0-1 Comment, 2-19 Code, 3-4 Imports, 6-7 Code, 10-18 Code, 12-13 Code, 14-17 Code, 15-16 Conditional"
    );
    assert_eq!(folds(OPENCL), "1-2 Code, 4-6 Code");
}

#[test]
fn selections_grow_outwards() {
    let selections = |fixture| {
        at_cursor(fixture, |db, cursor| {
            let ranges = structure::selections(db, cursor).into_iter();
            let texts = ranges.map(|range| text_at(db, Span::new(cursor.file.id(db), range)));
            texts.take_while(|it| !it.contains('\n')).collect::<Vec<_>>().join(" | ")
        })
    };
    expect!["2 | (2) | a(2) | a(2) + 1 | a(1) = a(2) + 1"].assert_eq(&selections(FORTRAN));
    expect!["1 | a[1] | a[1] + local_one | a[0] = a[1] + local_one | a[0] = a[1] + local_one;"]
        .assert_eq(&selections(OPENCL));
}
