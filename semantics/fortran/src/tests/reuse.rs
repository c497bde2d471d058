//! Lowering with an earlier state at hand gives what lowering afresh does.

use std::sync::Arc;

use cuf_base::workspace::Database;

use crate::hir::Hir;
use crate::lower::{Earlier, lower};
use crate::queries::parse;

const SOURCE: &str = "\
#define N 4
module m
  interface
    subroutine outside(a)
      real :: a(N)
    end
  end interface
contains
  subroutine first(x)
#include \"absent.h\"
    x = 1
  contains
    subroutine inner
      x = 'a'
    end
  end
  subroutine second(y)
    y = (N +
  end
  subroutine second
  end
end
subroutine last
  print *, 1.0d0
end
";

/// The old text's HIR, the new one's with and without the old at hand.
fn lower_both(old: &str, new: &str) -> [Hir; 3] {
    let [before, after] = [old, new].map(|text| {
        let mut db = Database::default();
        (db.set_overlay("/nowhere/a.F90".as_ref(), Some(text.into())), db)
    });
    let [tree, edited] = [&before, &after].map(|(file, db)| parse(db, *file));
    let (hir, origins) = lower(tree, None);
    let (reusing, _) = lower(edited, Some(Earlier { tree, hir: &hir, origins: &origins }));
    [hir, reusing, lower(edited, None).0]
}

#[test]
fn only_the_edited_procedure_and_its_hosts_are_lowered() {
    let [old, new, _] = lower_both(SOURCE, &SOURCE.replace("x = 1", "x = 12"));
    let fresh = new.units.iter().filter(|(id, unit)| !Arc::ptr_eq(unit, &old.units[*id]));
    let names: Vec<_> = fresh.filter_map(|(_, it)| Some(it.name?.name.as_str())).collect();
    // The last might have taken in a missing header.
    assert_eq!(names, ["m", "first", "last"]);
}

#[test]
fn no_edit_gives_another_result() {
    let whole = SOURCE.replace("#include \"absent.h\"\n", "");
    for text in [SOURCE, &whole] {
        for at in (0..text.len()).step_by(3) {
            for typed in ["", "z", "\n\n"] {
                let edited = format!("{}{typed}{}", &text[..at], &text[at + 1..]);
                let [_, reusing, afresh] = lower_both(text, &edited);
                assert_eq!(reusing, afresh, "{edited}");
            }
        }
    }
}
