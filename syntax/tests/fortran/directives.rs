//! The names and clauses of directives.

use expect_test::expect;

use super::{Fixed, Free, parse};

#[test]
fn clauses_have_modifiers_and_expressions() {
    let text = "\
!$acc parallel loop gang(4, static: *), reduction(+: s) copyin(readonly: a(1:n), /c/)
!$acc routine(f) seq
!$acc atomic update
!$acc update self(t%x) async
!$omp target enter data map(always, to: a)
!$omp do ordered linear(i: 2)
!$OMP ENDPARALLELDO nowait
!dir$ unroll = 4
";
    expect![[r#"
        (DIRECTIVE_STMT !$acc parallel loop (CLAUSE gang (CLAUSE_ARGS ( (LITERAL 4) , (MODIFIER static) : (STAR_EXPR *) ))) , (CLAUSE reduction (CLAUSE_ARGS ( (MODIFIER +) : (NAME_REF s) ))) (CLAUSE copyin (CLAUSE_ARGS ( (MODIFIER readonly) : (APPLY_EXPR (NAME_REF a) (ARG_LIST ( (RANGE_EXPR (LITERAL 1) : (NAME_REF n)) ))) , (SLASHED_NAME / c /) ))))
        (DIRECTIVE_STMT !$acc routine (CLAUSE_ARGS ( (NAME_REF f) )) (CLAUSE seq))
        (DIRECTIVE_STMT !$acc atomic (CLAUSE update))
        (DIRECTIVE_STMT !$acc update (CLAUSE self (CLAUSE_ARGS ( (COMPONENT_EXPR (NAME_REF t) % x) ))) (CLAUSE async))
        (DIRECTIVE_STMT !$omp target enter data (CLAUSE map (CLAUSE_ARGS ( (MODIFIER always) , (MODIFIER to) : (NAME_REF a) ))))
        (DIRECTIVE_STMT !$omp do (CLAUSE ordered) (CLAUSE linear (CLAUSE_ARGS ( (NAME_REF i) : (LITERAL 2) ))))
        (DIRECTIVE_STMT !$OMP END PARALLEL DO (CLAUSE nowait))
        (DIRECTIVE_STMT !dir$ unroll (CLAUSE (ERROR =)) (CLAUSE (ERROR 4)))
    "#]].assert_eq(&parse(text, Free).dump());
    expect![[r#"
        (DIRECTIVE_STMT c$omp parallel (CLAUSE private (CLAUSE_ARGS ( (NAME_REF i) ))))
    "#]]
    .assert_eq(&parse("c$omp parallel\nc$omp+ private(i)\n", Fixed).dump());
}

#[test]
fn what_cannot_be_read_costs_one_item_and_no_error() {
    expect![[r#"
        (DIRECTIVE_STMT !$acc data (CLAUSE copy (CLAUSE_ARGS ( (COINDEX_EXPR (NAME_REF a) (ARG_LIST [ (RANGE_EXPR (LITERAL 0) : (NAME_REF n)) ])) , (ERROR b c) , (NAME_REF d) ))) (CLAUSE if (CLAUSE_ARGS ( (NAME_REF x) (ERROR))))
    "#]].assert_eq(&parse("!$acc data copy(a[0:n], b c, d) if(x", Free).dump());
    let text = "!$omp target map(iterator(i = 1:n), to: a(i)) if (a == 'b)') ) ] é (,:) x(";
    for (end, _) in text.char_indices() {
        assert_eq!(parse(&text[..end], Free).errors, []);
    }
}
