#ifdef FIXED
#define EITHER(faulty, fixed) fixed
#else
#define EITHER(faulty, fixed) faulty
#endif

// cuf: run --grid 1 --block 16 --arg a=iota:16 --arg first=64 --arg second=64
kernel void local_overrun(global int *a, local int *first, local int *second) {
    int t = get_local_id(0);
    second[t] = 0;
    first[t + EITHER(1, 0)] = a[t];  // finds out-of-bounds: thread 15 of block 0 writes `first[16]`
}

// cuf: run --grid 1 --block 8 --arg a=iota:8
kernel void private_overrun(global int *a) {
    int t = get_local_id(0), table[EITHER(7, 8)] = {3, 1, 4};
    a[t] = table[a[t]];  // finds out-of-bounds: `table[7]`
}

// cuf: run --grid 1 --block 64 --arg a=iota:64
kernel void two_barriers(global int *a) {
    int t = get_local_id(0);
    if (EITHER(t, get_group_id(0)) % 2) {
        a[t] += 1;
        barrier(CLK_GLOBAL_MEM_FENCE);  // finds divergent-barrier: at line 28
        a[t] *= 3;
    } else {
        barrier(CLK_GLOBAL_MEM_FENCE);
        a[t] -= 5;
    }
}

// cuf: run --grid 1 --block 64 --arg a=iota:64
kernel void early_return(global int *a) {
    int t = get_local_id(0);
    if (EITHER(t, get_group_id(0)) > 40) return;
    barrier(CLK_GLOBAL_MEM_FENCE);  // finds divergent-barrier: thread 41 of block 0 never comes
    a[t] = 0;
}

// cuf: run --grid 1 --block 64 --arg a=iota:64
kernel void reused_tile(global int *a) {
    local int tile[64];
    int t = get_local_id(0), sum = 0;
    for (int pass = 0; pass < 3; pass++) {
        tile[t] = a[t] + pass;
        barrier(CLK_LOCAL_MEM_FENCE);
        sum += tile[(t + 1) % 64];  // finds data-race: writes it at line 46
        EITHER(, barrier(CLK_LOCAL_MEM_FENCE));
    }
    a[t] = sum;
}

// Threads that all store the same value agree, and neighbouring bytes are different places.
// cuf: run --grid 2 --block 32 --arg flag=0, --arg bytes=zeros:64
kernel void one_slot(global int *flag, global char *bytes) {
    bytes[get_global_id(0)] = get_local_id(0);
    *flag = EITHER(get_local_id(0), 1);  // finds data-race: writes `flag[0]`
}

// cuf: run --grid 1 --block 1 --arg bytes=zeros:16
kernel void misaligned(global char *bytes) {
    *(global int *)(bytes + EITHER(2, 4) + bytes[0]) = 1;  // finds invalid-address: misaligned
}

// cuf: run --grid 1 --block 32 --arg a=ones:32
kernel void endless(global int *a) {
    int t = get_local_id(0);
    while (a[t] != 0) a[t] = (a[t] + EITHER(2, 1)) % 64;  // finds timeout: was stopped
}
