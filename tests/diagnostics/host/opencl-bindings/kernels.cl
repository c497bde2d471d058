kernel void scale(global float *a, float factor, int n)
{
    if (get_global_id(0) < n) a[get_global_id(0)] *= factor;
}

__attribute__((reqd_work_group_size(64, 1, 1)))
kernel void stage(global float *a, local float *tile)
{
    tile[get_local_id(0)] = a[get_global_id(0)];
    a[get_global_id(0)] = tile[get_local_id(0)];
}
