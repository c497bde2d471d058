//! The GPUs that we compile and check for.

use std::fmt;

use super::Settings;

/// A PTX ISA version in tenths: 7.8 is 78.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PtxVersion(pub u32);

impl fmt::Display for PtxVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0 / 10, self.0 % 10)
    }
}

impl PtxVersion {
    /// The version that a CUDA release, such as `12.4`, reads.
    fn of_cuda(version: &str) -> Result<PtxVersion, String> {
        let (major, minor) = version.split_once('.').unwrap_or((version, "0"));
        Ok(PtxVersion(match (major.parse::<u32>(), minor.parse::<u32>()) {
            (Ok(7), Ok(0)) => 42,
            (Ok(7), Ok(5)) => 43,
            (Ok(8), Ok(0)) => 50,
            (Ok(9), Ok(minor @ 0..=2)) => 60 + minor,
            (Ok(10), Ok(minor @ 0..=2)) => 63 + minor,
            (Ok(11), Ok(minor @ 0..=8)) => 70 + minor,
            (Ok(12), Ok(minor @ 0..=5)) => 80 + minor,
            (Ok(12), Ok(minor @ 6..=9)) => 79 + minor,
            (Ok(13), Ok(minor @ 0..=9)) => 90 + minor,
            _ => {
                return Err(format!(
                    "--cuda-version `{version}` is not a CUDA release from 7.0 to 13.9"
                ));
            }
        }))
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Target {
    /// As `.target` and `ptxas --gpu-name` take it: `sm_90a`.
    pub name: String,
    /// The number in the name. The CPU device runs the code for an AMD GPU as the default's.
    pub sm: u32,
    pub warp_size: u32,
    pub lowest_ptx: PtxVersion,
    /// The version that the user chose, if any. It is never below `lowest_ptx`.
    pub ptx: Option<PtxVersion>,
    pub limits: Limits,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Limits {
    pub threads_per_block: u64,
    pub block: [u64; 3],
    pub grid: [u64; 3],
    pub static_shared_bytes: u64,
    /// Static and dynamic together, once the kernel has opted in.
    pub shared_bytes: u64,
    pub constant_bytes: u64,
}

struct Row {
    sm: u32,
    shared_kib: u64,
    /// The lowest PTX version of the plain, `a` and `f` forms; 0 where there is no such form.
    ptx: [u32; 3],
}

const fn row(sm: u32, shared_kib: u64, ptx: [u32; 3]) -> Row {
    Row { sm, shared_kib, ptx }
}

const ROWS: &[Row] = &[
    row(50, 48, [40, 0, 0]),
    row(52, 48, [41, 0, 0]),
    row(53, 48, [42, 0, 0]),
    row(60, 48, [50, 0, 0]),
    row(61, 48, [50, 0, 0]),
    row(62, 48, [50, 0, 0]),
    row(70, 96, [60, 0, 0]),
    row(72, 96, [61, 0, 0]),
    row(75, 64, [63, 0, 0]),
    row(80, 163, [70, 0, 0]),
    row(86, 99, [71, 0, 0]),
    row(87, 163, [74, 0, 0]),
    row(88, 99, [90, 0, 0]),
    row(89, 99, [78, 0, 0]),
    row(90, 227, [78, 80, 0]),
    row(100, 227, [86, 86, 88]),
    row(101, 227, [86, 86, 88]),
    row(103, 227, [88, 88, 88]),
    row(107, 227, [94, 94, 94]),
    row(110, 227, [90, 90, 90]),
    row(120, 99, [87, 87, 88]),
    row(121, 99, [88, 88, 88]),
];

/// AMD's GPUs by family: its macro, the lanes of a wave, the KiB of shared memory, and its members.
const AMD_ROWS: &[(&str, u32, u64, &str)] = &[
    ("__GFX9__", 64, 64, "900 902 904 906 908 909 90a 90c 940 941 942"),
    ("__GFX9__", 64, 160, "950"),
    ("__GFX10__", 32, 64, "1010 1011 1012 1013 1030 1031 1032 1033 1034 1035 1036"),
    ("__GFX11__", 32, 64, "1100 1101 1102 1103 1150 1151 1152 1153"),
    ("__GFX12__", 32, 64, "1200 1201"),
];

const CUDA_13: PtxVersion = PtxVersion(90);

const SUFFIXES: [&str; 3] = ["", "a", "f"];

impl Default for Target {
    fn default() -> Target {
        Target::named("sm_80").expect("the default target is in the table")
    }
}

impl Target {
    /// A target of the table, as `sm_90a`, `cc90` or `gfx90a:xnack-`.
    pub fn named(name: &str) -> Result<Target, String> {
        if name.starts_with("gfx") {
            let processor = name.split(':').next().unwrap_or(name);
            return Target::amd().find(|it| it.name == processor).ok_or_else(|| {
                let names = Vec::from_iter(Target::amd().map(|it| it.name)).join(", ");
                format!("--arch `{name}` is not a known AMD target; use one of {names}")
            });
        }
        let bare = name.strip_prefix("sm_").or_else(|| name.strip_prefix("cc"));
        Target::known().find(|target| target.name.strip_prefix("sm_") == bare).ok_or_else(|| {
            let names: Vec<String> = Target::known().map(|target| target.name).collect();
            format!(
                "--arch `{name}` is not a known target; use one of {}, sm_custom, or AMD's gfx900 to gfx1201",
                names.join(", ")
            )
        })
    }

    /// Every NVIDIA target of the table, oldest first.
    pub fn known() -> impl Iterator<Item = Target> {
        ROWS.iter().flat_map(|row| {
            let forms = SUFFIXES.into_iter().zip(row.ptx).filter(|&(_, ptx)| ptx != 0);
            forms.map(|(suffix, ptx)| {
                Target::new(format!("sm_{}{suffix}", row.sm), row.sm, row.shared_kib, ptx)
            })
        })
    }

    pub fn amd() -> impl Iterator<Item = Target> {
        AMD_ROWS.iter().flat_map(|&(_, warp_size, shared_kib, members)| {
            let limits = Limits {
                threads_per_block: 1024,
                block: [1024; 3],
                grid: [i32::MAX as u64; 3],
                static_shared_bytes: shared_kib << 10,
                shared_bytes: shared_kib << 10,
                // It is ordinary memory there.
                constant_bytes: i32::MAX as u64,
            };
            let name = |number| format!("gfx{number}");
            let target =
                move |it| Target { name: name(it), warp_size, limits, ..Target::default() };
            members.split(' ').map(target)
        })
    }

    pub fn is_amd(&self) -> bool {
        self.name.starts_with("gfx")
    }

    /// What allows all that this target or most of AMD's do.
    pub(super) fn or_amd(&self) -> Target {
        let amd = Target::amd().next().map_or(self.limits, |it| it.limits);
        let shared_bytes = amd.shared_bytes.max(self.limits.shared_bytes);
        Target { name: "HIP".to_owned(), limits: Limits { shared_bytes, ..amd }, ..self.clone() }
    }

    /// What clang predefines for this target if it is AMD's, and for waves of a known size.
    pub(super) fn amd_macros(&self, warp_size: Option<u32>) -> Vec<(String, String)> {
        let sizes = ["__AMDGCN_WAVEFRONT_SIZE", "__AMDGCN_WAVEFRONT_SIZE__"].into_iter();
        let mut macros: Vec<_> =
            sizes.filter_map(|it| Some((it.to_owned(), warp_size?.to_string()))).collect();
        let number = self.name.strip_prefix("gfx");
        if let Some(row) = AMD_ROWS.iter().find(|it| it.3.split(' ').any(|it| Some(it) == number)) {
            let names =
                ["__AMD__", "__AMDGPU__", "__AMDGCN__", row.0, &format!("__{}__", self.name)];
            macros.extend(names.map(|it| (it.to_owned(), "1".to_owned())));
            macros.push(("__amdgcn_processor__".to_owned(), format!("\"{}\"", self.name)));
        }
        macros
    }

    pub fn from_settings(settings: &Settings) -> Result<Target, String> {
        let mut target = match settings.arch.as_deref() {
            Some("sm_custom") => return Target::custom(settings),
            Some(name) => Target::named(name)?,
            None => Target::default(),
        };
        if let Some(cuda) = settings.cuda_version.as_ref().filter(|_| !target.is_amd()) {
            let ptx = PtxVersion::of_cuda(cuda)?;
            if ptx < target.lowest_ptx {
                let Target { name, lowest_ptx, .. } = target;
                return Err(format!(
                    "{name} is too new for CUDA {cuda}: it needs PTX {lowest_ptx}, and that release stops at PTX {ptx}"
                ));
            }
            if ptx >= CUDA_13 && (target.sm < 75 || target.sm == 101) {
                let advice = if target.sm == 101 { "calls it sm_110" } else { "starts at sm_75" };
                return Err(format!(
                    "{} is too old for CUDA {cuda}, which {advice}; CUDA 12.9 is the last to have it",
                    target.name
                ));
            }
            target.ptx = Some(ptx);
        }
        Ok(target)
    }

    fn custom(settings: &Settings) -> Result<Target, String> {
        let (Some(name), Some(ptx)) = (&settings.cuda_custom_sm, settings.cuda_custom_ptx) else {
            return Err(
                "--arch sm_custom needs both --cuda-custom-sm and --cuda-custom-ptx".to_owned()
            );
        };
        let digits =
            name.strip_prefix("sm_").map(|rest| rest.strip_suffix(['a', 'f']).unwrap_or(rest));
        let digits = digits.filter(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()));
        let Some(sm) = digits.and_then(|digits| digits.parse::<u16>().ok()).filter(|&sm| sm >= 10)
        else {
            return Err(format!(
                "--cuda-custom-sm `{name}` is not of the form sm_NNN, sm_NNNa or sm_NNNf"
            ));
        };
        if ptx < 10 {
            return Err(format!(
                "--cuda-custom-ptx `{ptx}` is not a PTX version without its dot, such as 88"
            ));
        }
        // An unknown GPU gets the largest known limits, so that no working kernel is refused.
        let shared_kib = ROWS.iter().map(|row| row.shared_kib).max().unwrap_or_default();
        Ok(Target {
            ptx: Some(PtxVersion(ptx)),
            ..Target::new(name.clone(), sm.into(), shared_kib, ptx)
        })
    }

    fn new(name: String, sm: u32, shared_kib: u64, lowest_ptx: u32) -> Target {
        let limits = Limits {
            threads_per_block: 1024,
            block: [1024, 1024, 64],
            grid: [i32::MAX as u64, 65535, 65535],
            static_shared_bytes: 48 << 10,
            shared_bytes: shared_kib << 10,
            constant_bytes: 64 << 10,
        };
        Target { name, sm, warp_size: 32, lowest_ptx: PtxVersion(lowest_ptx), ptx: None, limits }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cuda_releases_map_to_ptx_versions() {
        let expected = "7.0=4.2 7.5=4.3 8.0=5.0 9.2=6.2 10.0=6.3 10.2=6.5 11.8=7.8 12.5=8.5 12.6=8.5 12.9=8.8 13.1=9.1";
        for (cuda, ptx) in expected.split(' ').filter_map(|pair| pair.split_once('=')) {
            assert_eq!(PtxVersion::of_cuda(cuda).unwrap().to_string(), ptx);
        }
        assert!(PtxVersion::of_cuda("6.5").is_err());
    }

    #[test]
    fn a_release_has_only_the_gpus_of_its_time() {
        let target = |arch: &str, cuda: &str| {
            let (arch, cuda_version) = (Some(arch.into()), Some(cuda.into()));
            Target::from_settings(&Settings { arch, cuda_version, ..Settings::default() })
        };
        assert!(target("sm_70", "13.0").unwrap_err().contains("starts at sm_75"));
        assert!(target("sm_101a", "13.1").unwrap_err().contains("sm_110"));
        assert!(target("sm_70", "12.9").is_ok() && target("sm_75", "13.0").is_ok());
    }

    #[test]
    fn a_custom_gpu_may_name_a_family() {
        let settings = Settings {
            cuda_custom_sm: Some("sm_130f".into()),
            cuda_custom_ptx: Some(99),
            ..Settings::default()
        };
        let target = Target::custom(&settings).unwrap();
        assert_eq!((target.name.as_str(), target.sm), ("sm_130f", 130));
    }

    #[test]
    fn forms_exist_only_where_nvidia_has_them() {
        assert_eq!(Target::named("cc90").unwrap().name, "sm_90");
        assert_eq!(Target::named("sm_90a").unwrap().lowest_ptx, PtxVersion(80));
        assert_eq!(Target::named("sm_120f").unwrap().lowest_ptx, PtxVersion(88));
        assert!(Target::named("sm_80a").is_err());
    }
}
