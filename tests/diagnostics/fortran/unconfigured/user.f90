subroutine total(g, n)
  use kinds
  use elsewhere, only: structure, assignment(=)
  implicit none
  class(grid), intent(inout) :: g
  integer(index_kind) :: n
  type(structure) :: other
  n = size(g%area, kind=index_kind)
  g = other
end subroutine
