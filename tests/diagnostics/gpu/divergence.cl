kernel void returns_early(global float *a, int n)
{
    if (get_global_id(0) >= n)
        return;
    barrier(CLK_GLOBAL_MEM_FENCE);  // expect: divergent-barrier
}

kernel void whole_groups_return(global float *a, int n)
{
    if (get_group_id(0) * get_local_size(0) >= n)
        return;
    barrier(CLK_GLOBAL_MEM_FENCE);
}

kernel void loops_on_data(global const int *counts)
{
    for (int k = 0; k < counts[get_global_id(0)]; k++)
        barrier(CLK_LOCAL_MEM_FENCE);  // expect: divergent-barrier
    for (int k = 0; k < counts[get_group_id(0)]; k++)
        barrier(CLK_LOCAL_MEM_FENCE);
}

kernel void halves_its_index(void)
{
    int k = get_local_id(0);
    do {
        barrier(CLK_LOCAL_MEM_FENCE);  // expect: divergent-barrier
        k /= 2;
    } while (k > 0);
}

kernel __attribute__((reqd_work_group_size(64, 1, 1))) void always_true(void)
{
    if (get_local_id(0) < 64)
        barrier(CLK_LOCAL_MEM_FENCE);
}
