#define TRACE(x)
#define ROTATE(x, n) ((n) < 32 ? (x) << (n) : (x) << ((n) - 32))

float positive(float x) { if (x > 0) return x; }  // expect: missing-return
float sign_of(float x) { if (x > 0) return 1; else return -1; }
int search(global int *a) { for (int i = 0;; i++) if (a[i]) return i; }
int leaves(global int *a) { while (1) { if (a[0]) break; } }  // expect: missing-return
int pick(int k) { switch (k) { case 0: return 1; default: return 2; } }

void conditions(global int *a, int i, int n, uint u) {
  if (n = 0) return;  // expect: assignment-in-condition
  while ((n = a[n])) a[0]++;
  if (i < n);  // expect: empty-if
  if (i < n) TRACE(i);
  if (i < n) {}
  if (i & 1 == 0) a[0] = 1;  // expect: precedence
  if ((i & 1) == 0 | i == 3 | n > 2) a[0] = i & (n == 0);
  for (uint k = u; k >= 0; k--) a[k] = 0;  // expect: unsigned-comparison
  if (u - 1 < 0) return;  // expect: unsigned-comparison
  if (i >= 0 && u > 0) a[1] = 0;
}

void shifts(global ulong *a, uint x) {
  a[0] = 1 << 40;  // expect: wide-shift
  a[1] = 1UL << 40;
  a[2] = ROTATE(x, 40);
}

void formats(float x, int n, size_t big, float4 v) {
  printf("%d\n", x);  // expect: printf-format
  printf("%f %d\n", x);  // expect: printf-format
  printf("%d\n", n, n);  // expect: printf-format
  printf("%d\n", big);  // expect: printf-format
  printf("%f\n", v);  // expect: printf-format
  printf("%5.2f%% %*d %lu %v4hlf %s %c\n", x, n, n, big, v, "text", 'c');
}

void lost(global float *a, int n) {
  float sum = 0;  // expect: unused-variable
  float kept = 0, sized, discarded;
  for (int j = 0; j < n; j++) { sum += a[j]; kept += a[j]; }
  sized = a[0];
  discarded = a[1];
  (void)discarded;
  a[0] = kept + sizeof(sized);
}
