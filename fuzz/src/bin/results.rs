//! Result files, from their bytes to the report.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| samovar_fuzz::report(&samovar_fuzz::file_of(bytes).1));
