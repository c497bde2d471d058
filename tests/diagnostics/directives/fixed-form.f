      subroutine fixed(a, n)
      implicit none
      integer n, i
      real a(n), t
c$omp parallel do
c     A comment between the lines.
c$omp+ private(t,
c$omp+   u)              ! expect: undeclared-name
      do 10 i = 1, n
        t = a(i)
        if (t .lt. 0) go to 10
        a(i) = t
   10 continue
c$omp end parallel do
      end
