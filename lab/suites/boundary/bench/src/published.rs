//! Figures that others measured on SGX hardware.

use samovar_lab::results::Published;

pub(crate) fn tables() -> Vec<Published> {
    let title = "Time-stamp ticks for each operation, at 2.1 GHz";
    let matrix = Published::new(title, "M21121/benchmark-mitigations-SGX", "SGX hardware")
        .columns(["operation", "none", "lfence", "mfence", "cache", "constant", "memory", "all"])
        .row("ecall", [13_906, 13_852, 13_944, 13_887, 13_844, 13_933, 14_032])
        .row("pure_ocall", [12_234, 12_213, 12_180, 11_412, 7_907, 12_160, 6_718])
        .row("pingpong", [14_264, 24_890, 14_774, 21_984, 14_809, 14_235, 14_231])
        .row("untrusted_file", [68_326, 45_591, 51_921, 104_216, 46_128, 50_844, 100_214])
        .row("sealed_file", [49_798, 40_891, 46_895, 78_911, 42_573, 39_638, 111_507])
        .row("crypto", [28_466, 19_585, 29_871, 37_578, 33_227, 18_940, 63_621])
        .caveat(
            "Each cell is one unpinned run, and cells that run the same code as none differ from \
             it by -35% to +54%. Its sealed_file unseals 985 bytes, and its crypto has no \
             cryptographic primitive. The cost model `published` is made from the first cell.",
        );
    let source = "DataManagementLab/sgxv2-analytical-query-processing-benchmarks";
    let memory = Published::new("Random reads, as a multiple of native", source, "SGX2 hardware")
        .columns(["working set", "1 MiB", "256 MiB", "8 GiB"])
        .row("enclave", ["1.0", "2.0", "2.9"])
        .caveat("The simulator does not encrypt memory, so only the prediction has this cost.");
    vec![matrix, memory]
}
