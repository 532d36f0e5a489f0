/// What ring would learn from CPUID, which an enclave may not run: `edx` and `ecx` of leaf 1, and `ebx`
/// and `ecx` of leaf 7. It has the features that the enclave is compiled for.
const FIXED_CPUID: [u32; 4] = {
    macro_rules! bits {
        ($($feature:literal $bit:literal),*) => { 0 $(| (cfg!(target_feature = $feature) as u32) << $bit)* };
    }
    // Only Intel's CPUs have SGX.
    const INTEL: u32 = 1 << 30;
    [
        INTEL | bits!("fxsr" 24, "sse" 25, "sse2" 26),
        bits!("pclmulqdq" 1, "ssse3" 9, "sse4.1" 19, "movbe" 22, "aes" 25, "xsave" 26, "avx" 28),
        bits!("bmi1" 3, "avx2" 5, "bmi2" 8, "adx" 19, "sha" 29),
        bits!("vaes" 9, "vpclmulqdq" 10),
    ]
};
