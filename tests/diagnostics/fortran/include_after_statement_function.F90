real function speed(k)
  implicit none
  real :: k, x, omega
  omega(x) = sqrt(9.81 * x)
#include "depth.intfb.h"
  speed = omega(k) / depth(k)
end function

real function period(k)
  implicit none
  real :: k
  period = 1
#include "scaling.h"
  period = period / depth(k) ! expect: undeclared-name
end function
