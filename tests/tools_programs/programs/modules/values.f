      BLOCK DATA
      COMMON /KEPT/ K
      DATA K /9/
      END
