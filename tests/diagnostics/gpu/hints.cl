kernel void walks_columns(global float *a, global float *b, int n)
{
    int x = get_global_id(0), y = get_global_id(1);
    a[x * n + y] = 0;  // expect: uncoalesced-access
    b[y * n + x] *= 0.5f;
    b[y * n + x] = b[y * n + x] * 1e-3;  // expect: double-precision-literal
}

kernel void one_bank(void)
{
    local float tile[32][32], padded[32][33];
    tile[get_local_id(0)][get_local_id(1)] = 0;  // expect: bank-conflict
    padded[get_local_id(0)][get_local_id(1)] = 0;
}
