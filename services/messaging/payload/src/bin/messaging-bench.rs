//! A messaging server for benchmarks, which waits for its clients and never for a clock.

samovar_service::payload!(samovar_messaging_core::bench_main);
