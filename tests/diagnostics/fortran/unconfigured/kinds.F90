#include <memory_macros.h>
module kinds
  implicit none
  integer, parameter :: index_kind = -1
  type :: grid
    real ALLOCABLE_, dimension(ROWS_) :: area
  end type
end module
