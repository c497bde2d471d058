//! The interfaces that are written from the table of contracts.

use expect_test::expect;

use super::at_cursor;
use crate::ide::completion::complete;
use crate::ide::hover::hover;

fn hovered(fixture: &str) -> String {
    at_cursor(fixture, |db, cursor| hover(db, cursor).unwrap().1 + "\n")
}

#[test]
fn hover_shows_each_form_of_mpi() {
    let call = "\ncall MPI_Comm_ra$0nk(MPI_COMM_WORLD, i, ierr)\nend";
    let legacy = hovered(&format!("use mpi{call}"));
    expect![[r#"
        ```fortran
        subroutine MPI_Comm_rank(comm, rank, ierror)
          integer(4) :: comm
          integer(4) :: rank
          integer(4) :: ierror
        ```

        Gives the number, from 0, of this process. Sets `rank`.

        Runs on the host.

        In module `mpi`.
    "#]]
    .assert_eq(&legacy);
    assert_eq!(hovered(&format!("include 'mpif.h'{call}")), legacy);
    expect![[r#"
        ```fortran
        subroutine MPI_Comm_rank(comm, rank, ierror)
          type(MPI_Comm) :: comm
          integer(4) :: rank
          integer(4), optional :: ierror
        ```

        Gives the number, from 0, of this process. Sets `rank`.

        Runs on the host.

        In module `mpi_f08`.
    "#]]
    .assert_eq(&hovered(&format!("use mpi_f08{call}")));
    expect![[r#"
        ```fortran
        integer(4), parameter :: MPI_SUM
        ```

        An arithmetic reduction.

        In module `mpif_h`.
    "#]]
    .assert_eq(&hovered("include 'mpif.h'\nprint *, MPI_S$0UM\nend"));
}

#[test]
fn hover_knows_the_blas_as_externals() {
    expect![[r#"
        ```fortran
        subroutine dscal(n, alpha, x, incx)
          integer(4) :: n
          real(8) :: alpha
          real(8) :: x(*)
          integer(4) :: incx
        ```

        `x = alpha * x`.

        Runs on the host.

        In module `blas_externals`.
    "#]]
    .assert_eq(&hovered("real(8) :: x(2)\ncall ds$0cal(2, 2d0, x, 1)\nend"));
}

#[test]
fn completion_offers_what_a_library_has() {
    for (head, line, name) in [
        ("include 'mpif.h'", "call MPI_All$0", "MPI_Allreduce"),
        ("include 'mpif.h'", "i = MPI_COMM$0", "MPI_COMM_WORLD"),
        ("use mpi_f08", "call MPI_Bcast(x, 1, data$0)", "datatype="),
        ("use omp_lib", "i = omp_get$0", "omp_get_thread_num"),
        ("use openacc", "call acc_$0", "acc_set_device_num"),
        ("use cublas", "call cublasZ$0", "cublasZher2k"),
    ] {
        let offered =
            at_cursor(&format!("{head}\n{line}\nend"), |db, cursor| complete(db, cursor).1);
        assert!(offered.iter().any(|it| it.label == name), "{name}");
    }
}
