C     The old forms that nvfortran takes.
      BLOCK DATA INIT
      IMPLICIT REAL*8 (A-H, O-Z), INTEGER (I-N)
      COMMON /ONE/ A(3), B // C
      CHARACTER*4, TEXT*(8), WORDS(2)
      EQUIVALENCE (A(1), D1), (B, E)
      DATA A, B /3*1.0D0, -2./, (WORDS(I), I = 1, 2) /4HA'B!, 'C'/
      END BLOCK DATA
*
      DOUBLE PRECISION FUNCTION F(X)
      REAL*8 D1, H2 /0/
      INTEGER FUNCTIONS(10)
      PARAMETER N = 3, M = 4
      POINTER (IP, ARRAY(N))
      STRUCTURE /DATE/
        INTEGER*2 DAY, %FILL
        UNION
          MAP
            BYTE B(4)
          END MAP
        END UNION
      END STRUCTURE
      RECORD /DATE/ TODAY
      NAMELIST /IN/ X, Y
D     PRINT *, 'DEBUG
      DO 10 I = 1, 5
      DO 10 E1 = 1.5
      DO 10, J = 1,
C     A comment among continuation lines.
     $   5
   10 CON TINUE
	X = TODAY.DAY
	1  + LONG NA
     &ME
      IF (X) 10, 20, 30
   20 ASSIGN 10 TO K
      GO TO K, (10, 20)
   30 GOTO (10, 20) K
      ENTRY G(X)
      CALL SUB(%VAL(X), *10, &20, 3HA)B, %LOC(X))
      WRITE (6, 40), X
      TYPE *, X
   40 FORMAT (1X, 5HA'B;), I3 / (F8.3, $))
      REWIND 5
      END FILE 5
      PAUSE 'HERE'
      END
