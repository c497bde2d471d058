kernel void mask(global const int *flags, global int *out) {
  int i = get_global_id(0);
  if (!flags[i] & 4) out[i] = 1; // expect: precedence
  if (out[i] < 2 ^ flags[i]) out[i] = 2;
  if (!(flags[i] & 4)) out[i] = 2;
  if (!flags[i] & (i > 0)) out[i] = 3;
}
