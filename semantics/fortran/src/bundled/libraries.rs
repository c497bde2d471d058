//! The names that well-known modules and include files may supply. Any other name is not theirs,
//! so a misspelling is still found in a scope that uses them.

/// In both lists, words are in lower case, and a `*` at either end stands for any text.
#[derive(Debug, PartialEq, Eq)]
pub struct Library {
    /// The modules and include files.
    sources: &'static str,
    names: &'static [&'static str],
}

/// The library behind a module, or behind an include file in any folder.
pub fn library(source: &str) -> Option<&'static Library> {
    let source = source.rsplit('/').next().unwrap_or(source).to_ascii_lowercase();
    LIBRARIES.iter().find(|library| lists(library.sources, &source))
}

impl Library {
    /// `name` is in lower case.
    pub fn may_supply(&self, name: &str) -> bool {
        self.names.iter().any(|patterns| lists(patterns, name))
    }
}

fn lists(patterns: &str, word: &str) -> bool {
    patterns.split(' ').any(|pattern| {
        match (pattern.strip_suffix('*'), pattern.strip_prefix('*')) {
            (Some(prefix), _) => word.starts_with(prefix),
            (_, Some(suffix)) => word.ends_with(suffix),
            _ => word == pattern,
        }
    })
}

/// Most NVIDIA modules pass on those of the runtime and of `iso_c_binding`.
const RUNTIME: &str = "cuda* cu_* c_* dim3 operator(* assignment(* librarypropertytype \
    major_version minor_version patch_level";
const DEVICE: &str = "__* atomic* cuda* syncthreads* syncwarp* threadfence* barrier_* tma_* fence_* \
    match_* ballot* shfl* cluster_* int_as_* float_as_* signbit* cbrt* rcbrt* rsqrtf expm1* log1p* \
    log2* exp2* exp10* erfinv* erfcinv* normcdf* sinpif cospif fma fmaf fmin* fmax* nanosleep \
    mul24 umul24 mul64hi umul64hi sad usad fdivide* isinf* isfinite*";
const BLAS: &str = "cublas* *axpy *copy *swap *scal *rot *rotg *rotm *rotmg *dot *dotc *dotu *nrm2 \
    *asum *amax *amin *gemv *gbmv *symv *sbmv *spmv *hemv *hbmv *hpmv *trmv *tbmv *tpmv *trsv *tbsv \
    *tpsv *ger *gerc *geru *syr *syr2 *spr *spr2 *her *her2 *hpr *hpr2 *gemm *symm *hemm *syrk \
    *syrkx *syr2k *herk *herkx *her2k *trmm *trsm";
const MPI: &str = "mpi_* mpix_* pmpi_* mpio_* ompi_* mpich* operator(*";

const LIBRARIES: &[Library] = &[
    Library { sources: "cudafor cuda_runtime_api cuda_runtime_types", names: &[RUNTIME] },
    Library { sources: "cudadevice", names: &[DEVICE] },
    Library {
        sources: "cooperative_groups",
        names: &["this_* cluster_* *_group *_partition coalesced_* sync* __* c_*"],
    },
    Library {
        sources: "cublas cublas_v2 cublas_common cublasxt openacc_cublas",
        names: &[RUNTIME, BLAS],
    },
    Library { sources: "cufft cufftxt", names: &[RUNTIME, "cufft*"] },
    Library {
        sources: "curand curand_device openacc_curand",
        names: &[RUNTIME, "curand* skipahead*"],
    },
    Library {
        sources: "cusolverdn cusolvermp cusolver_common",
        names: &[RUNTIME, "cusolver* cublas* cal_*"],
    },
    Library { sources: "cusparse", names: &[RUNTIME, "cusparse* *info"] },
    Library { sources: "cutensor cutensor_v2", names: &[RUNTIME, "cutensor*"] },
    Library {
        sources: "cutensorex",
        names: &[RUNTIME, "cutensor* matmul reshape transpose spread packloc *_prefix *_suffix"],
    },
    Library { sources: "cudecomp", names: &[RUNTIME, "cudecomp*"] },
    Library { sources: "nccl", names: &[RUNTIME, "nccl*"] },
    Library { sources: "nvshmem nvshmemx", names: &[RUNTIME, "nvshmem* shmem*"] },
    Library {
        sources: "libm",
        names: &["c_* frexp* modf* remquo* nan nanf nexttoward* j0* j1* jn* y0* y1* yn* isinf* \
            isfinite* signbit* rcbrt* rsqrt* erfinv* erfcinv* erfcx* sincos* sinpif cospif \
            floor sqrt exp log log10 sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh \
            atanh erf erfc hypot"],
    },
    Library { sources: "nvtx", names: &["nvtx* c_*"] },
    Library { sources: "wmma", names: &[RUNTIME, "wmma* pipeline* sub* vector* half*"] },
    Library { sources: "openacc openacc_lib.h accel_lib", names: &["acc_* openacc_* c_*"] },
    Library {
        sources: "omp_lib omp_lib_kinds omp_lib.h",
        names: &["omp_* ompx_* kmp_* openmp_version c_*"],
    },
    Library {
        sources: "mpi mpi_f08 mpi_f08_types mpi_ext mpi_f08_ext mpif.h mpif_h mpif-ext.h",
        names: &[MPI],
    },
    Library { sources: "hdf5 h5lt h5ds h5im h5tb", names: &["h5* hdset_* *_t *_f c_* fortran_*"] },
    Library { sources: "netcdf", names: &["nf90* *byteint *bytereal"] },
    Library { sources: "netcdf.inc pnetcdf pnetcdf.inc", names: &["nf* nc* fil* max*"] },
    Library { sources: "fftw3*", names: &["fftw* c_fftw_* dfftw_* sfftw_*"] },
    Library { sources: "mkl_dfti", names: &["dfti*"] },
    Library { sources: "adios2", names: &["adios2_*"] },
    Library { sources: "iso_c_binding", names: &["c_* f_c_string"] },
    Library { sources: "iso_fortran_env", names: &["uint* bfloat16 unsigned_kinds"] },
];

#[cfg(test)]
mod tests {
    use super::library;

    #[test]
    fn a_library_supplies_only_its_own_names() {
        let supplies = |source, name| library(source).unwrap().may_supply(name);
        assert!(supplies("/usr/include/MPIF.h", "mpi_comm_world"));
        assert!(supplies("hdf5", "hsize_t"));
        assert!(supplies("cudafor", "cudagraphlaunch"));
        assert!(!supplies("cudafor", "treadidx"));
        assert!(!supplies("mpi", "rank"));
        assert_eq!(library("my_solver"), None);
    }
}
