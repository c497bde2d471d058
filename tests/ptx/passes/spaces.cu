// run: --kernel known
// has: ld.shared.f32
// has: ld.const.f32
// has: st.global.f32
// lacks: cvta.shared
// run: --kernel mixed
// has: cvta.shared
// has: ld.f32
// run: --kernel read_argument
// lacks: .local
// run: --kernel changed_argument
// has: st.local
__constant__ float weights[4];
struct Table { float at[8]; };

__device__ float first(const float *p) { return p[threadIdx.x]; }

__global__ void known(float *x) {
  __shared__ float s[32];
  s[threadIdx.x] = 1;
  __syncthreads();
  *x = first(s) + first(weights);
}

__global__ void mixed(float *x, bool near) {
  __shared__ float s[32];
  *x = first(near ? s : x);
}

__global__ void read_argument(float *x, Table t) { *x = t.at[threadIdx.x]; }

__global__ void changed_argument(float *x, Table t) {
  t.at[threadIdx.x] = 1;
  *x = t.at[threadIdx.y];
}
