      FUNCTION LEGACY()
      TWICE(X) = 2 * X
      LEGACY = 0
      DO 10 I = 1, 4
      IF (I .EQ. 2) GO TO 10
      LEGACY = LEGACY +
     1   TWICE(REAL(I))
   10 CONTINUE
      END
