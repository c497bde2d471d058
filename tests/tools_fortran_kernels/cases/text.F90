#include "../harness.F90"

module sample
  use harness
  implicit none
  type :: tagged
    character(3) :: tag = 'no'
    integer :: count = 0
  end type
  abstract interface
    ON_DEVICE integer function unary(i)
      integer, intent(in) :: i
    end function
  end interface
contains
  ON_DEVICE subroutine show(out, text)
    real(8) :: out(0:*)
    character(*), intent(in) :: text
    integer :: i
    P(len(text))
    do i = 1, len(text)
      P(iachar(text(i:i)))
    end do
  end subroutine

  ON_DEVICE subroutine overwrite(text, with)
    character(*) :: text
    character, intent(in) :: with
    text = with // with
  end subroutine

  ON_DEVICE character(4) function named(i)
    integer, intent(in) :: i
    named = achar(96 + i) // 'x'
  end function

  ON_DEVICE integer function rank_of(side)
    character(*), intent(in) :: side
    select case (side)
    case ('P', 'periodic')
      rank_of = 1
    case ('A':'E')
      rank_of = 2
    case default
      rank_of = 3
    end select
  end function

  ON_DEVICE integer function twice(i)
    integer, intent(in) :: i
    twice = 2 * i
  end function

  ON_DEVICE integer function square(i)
    integer, intent(in) :: i
    square = i * i
  end function

  ON_DEVICE integer function applied(f, i)
    procedure(unary) :: f
    integer, intent(in) :: i
    applied = f(i)
  end function

  ON_DEVICE integer function composed(f, g, i)
    procedure(unary) :: f
    procedure(unary), optional :: g
    integer, intent(in) :: i
    composed = applied(f, i)
    if (present(g)) composed = composed + 1000
  end function

  ON_DEVICE subroutine remember(i)
    integer :: i, total, last(2)
    common /memory/ total, last
    total = total + i
    last = [i, last(1)]
  end subroutine

  KERNEL subroutine run(x, k, out)
    real(8) :: x(8), out(0:8191)
    integer :: k(8), i, j, table(3, 4), kept, recent(2)
    character(*), parameter :: digits = '0123456789'
    character(*), parameter :: high = char(200) // 'a' // char(255)
    character(8) :: s, t
    character(2) :: pairs(3)
    type(tagged) :: item
    common /memory/ kept, recent
    data ((table(i, j), i = 1, 3, 2), j = 1, 4) /1, 2, 3, 4, 4*9/
    data table(2, 4:1:-1) /5, 6, 7, 8/

    s = digits(k(1):k(4)); call show(out, s)
    s(2:) = s; call show(out, s)
    t = ' ' // trim(s(:k(1))) // '!'; call show(out, t); call show(out, trim(t))
    call show(out, adjustl(t)); call show(out, adjustr(t)); call show(out, repeat('ab', k(1)))
    call show(out, s(k(3):k(1))); call show(out, '')
    P(len_trim(t)); P(s < t); P(s(1:1) == '2  '); P(lge(t, s)); P(t /= t)
    P(index(s, '34')); P(index(s, '2', back=.true.)); P(index(s, 'q')); P(scan(t, '32'))
    P(verify(t, ' 2')); P(scan(t, '2', back=.true.)); P(verify(s(1:2), '2'))
    call overwrite(t(2:k(3)), char(64 + k(1))); call show(out, t)
    pairs = ['ab', 'cd', 'ef']; pairs(k(5))(2:2) = 'z'; pairs(2:) = pairs(:2)
    ALL(ichar(pairs(3)(1:1))); P(count(pairs == 'az')); P(len(pairs)); ALL(len_trim(pairs))
    call show(out, item%tag); item%tag = named(k(1)); call show(out, item%tag)
    call show(out, merge(s, t, x(1) > 0))
    s = char(200); call show(out, s); call show(out, high); call show(out, high(2:3))
    P(ichar(char(200))); P(ichar(high(3:3))); P(len_trim(high)); P(index(high, 'a')); P(s > 'z')
    call show(out, 'déjà'); call show(out, 'é' // char(128 + k(1))); P(len('€'))
    P(rank_of('P')); P(rank_of(achar(64 + k(1)))); P(rank_of(s)); P(rank_of('periodic  '))

    P(applied(twice, k(3))); P(applied(square, k(3)))
    P(composed(square, i=k(4))); P(composed(twice, square, k(4)))
    kept = 0; recent = 0
    call remember(k(1)); call remember(k(3)); P(kept); ALL(recent)
    ALL(table)
    ALL(pack(k(:4), k(:4) > 0, k(3:)))
    ALL(reshape(k(:3), [2, 4], pad=k(7:)))
    ALL(reshape(k, [2, 1, 3], order=[3, 1, 2]))
    ALL(reshape(k(:2), [3, 2], [k(3)], [2, 1]))
  end subroutine
end module
