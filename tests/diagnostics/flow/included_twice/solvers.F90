module solvers
contains
#include "template.inc"
#define ON_DEVICE
#include "template.inc"
end module
