//! One mistake gives one error, and the code around it keeps its shape.

use expect_test::expect;

use crate::{Free, VALID, parse};

/// `|` stands for a newline.
fn errors(body: &str) -> String {
    let text = format!(
        "module m|contains|subroutine s|{body}|end subroutine|subroutine t|end subroutine|end module"
    );
    let text = text.replace('|', "\n");
    let describe = |error: &cuf_syntax::SyntaxError| {
        let line = text[..error.span.range.start().into()].matches('\n').count() - 2;
        format!("{line}: {}", error.message)
    };
    let errors: Vec<String> = parse(&text, Free).errors.iter().map(describe).collect();
    format!("{body:42} {}\n", errors.join(" AND "))
}

#[test]
fn each_mistake_gets_one_message() {
    let mistakes = [
        "x = (1 + 2",
        "x = 1 +",
        "print *, 'abc",
        "intger :: i",
        "real, devise :: a",
        "real, device a",
        "if (a = 1) then|end if",
        "if (a)|x = 1|else|end if",
        "call k<<<1, 2>>(a)",
        "call k<<1, 2>>>(a)",
        "use m, a",
        "do i = 1|end do",
        "do i = 1, 2|  do j = 1, 2|end do",
        "do i = 1, 2|if (a) then|end do",
        "if (a) then|end do",
        "do i = 1, 2|edn do",
        "do 10 i = 1, 2",
        "end if",
        "if (a) then|else|else|end if",
        "select case (a)|x = 1|end select",
        "type t|real a|call f",
        "subroutine u",
        "end subroutine|subrutine u|x = 1",
        "end function|subroutine u",
        "!$cuf kernel <<<*, *>>>",
        "#if 1",
    ];
    expect![[r#"
        x = (1 + 2                                 1: expected `)` before the end of the statement
        x = 1 +                                    1: expected an expression before the end of the statement
        print *, 'abc                              1: expected `'` to end this string
        intger :: i                                1: expected a statement, found `intger`
        real, devise :: a                          1: expected an attribute, found `devise`
        real, device a                             1: expected `,` or `::`, found `a`
        if (a = 1) then|end if                     1: expected `==` or `)`, found `=`
        if (a)|x = 1|else|end if                   1: expected `then` or a statement before the end of the statement
        call k<<<1, 2>>(a)                         1: expected `,` or `>>>`, found `>`
        call k<<1, 2>>>(a)                         1: expected `<<<`, found `<`
        use m, a                                   1: expected `only:` in front of the names, or `=>` before the end of the statement
        do i = 1|end do                            1: expected `,` before the end of the statement
        do i = 1, 2|  do j = 1, 2|end do           2: expected `end do` to close this
        do i = 1, 2|if (a) then|end do             2: expected `end if` to close this
        if (a) then|end do                         2: expected `end if`, found `end do`
        do i = 1, 2|edn do                         2: expected a statement, found `edn`
        do 10 i = 1, 2                             1: expected a statement with the label 10 to end this loop
        end if                                     1: expected a statement, found an `end if` that closes nothing
        if (a) then|else|else|end if               3: expected `end if` after the `else` branch
        select case (a)|x = 1|end select           2: expected a branch of the `select`
        type t|real a|call f                       1: expected `end type` to close this
        subroutine u                               0: expected `end subroutine` to close this
        end subroutine|subrutine u|x = 1           2: expected a statement, found `subrutine`
        end function|subroutine u                  1: expected `end subroutine`, found `end function`
        !$cuf kernel <<<*, *>>>                    1: expected `do`, found `<`
        #if 1                                      1: expected `#endif` for this conditional
    "#]].assert_eq(&mistakes.map(errors).concat());
}

#[test]
fn half_typed_code_keeps_its_parts() {
    let dumps =
        ["a(1)%", "call k<<<g,", "use m, only:", "call f(x, "].map(|it| parse(it, Free).dump());
    expect![[r#"
         (PROGRAM (ASSIGNMENT_STMT (COMPONENT_EXPR (APPLY_EXPR (NAME_REF a) (ARG_LIST ( (LITERAL 1) ))) %) (MISSING_EXPR) (ERROR)))
         error 5..5: expected a component's name before the end of the statement
         (PROGRAM (CALL_STMT call (APPLY_EXPR (NAME_REF k) (CHEVRONS <<< (NAME_REF g) , (MISSING_EXPR))) (ERROR)))
         error 11..11: expected an expression before the end of the statement
         (PROGRAM (USE_STMT use m , only :))
         (PROGRAM (CALL_STMT call (APPLY_EXPR (NAME_REF f) (ARG_LIST ( (NAME_REF x) , (MISSING_EXPR))) (ERROR)))
         error 9..9: expected an expression before the end of the statement
    "#]].assert_eq(&dumps.concat());
}

#[test]
fn a_missing_header_may_define_any_macro() {
    assert_eq!(parse("#include <petsc.h>\nprogram p\nPetscInt n\nend", Free).errors, []);
    assert_eq!(parse("#include <petsc.h>\nprogram p\nn = (1\nend", Free).errors.len(), 1);
}

#[test]
fn losing_any_line_gives_at_most_two_errors() {
    let lines: Vec<&str> = VALID[0].0.lines().collect();
    let mut cascades = Vec::new();
    for lost in 0..lines.len() {
        let text = [&lines[..lost], &lines[lost + 1..]].concat().join("\n");
        let errors = parse(&text, Free).errors;
        if errors.len() > 2 {
            cascades
                .push((lines[lost], errors.into_iter().map(|it| it.message).collect::<Vec<_>>()));
        }
    }
    assert_eq!(cascades, []);
}
