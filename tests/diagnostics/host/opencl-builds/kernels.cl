#ifdef WIDE
typedef double real;
#else
typedef float real;
#endif

kernel void fill(global real *a, real value, int n) { if (get_global_id(0) < n) a[get_global_id(0)] = value; }

kernel void count(global int *a
#ifdef STEP
    , int step
#endif
) { a[get_global_id(0)] += 1; }

#ifdef EXTRA
kernel void fills(global int *a) { a[get_global_id(0)] = 0; }
#endif
