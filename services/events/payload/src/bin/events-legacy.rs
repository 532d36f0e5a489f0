//! The built-in modules, speaking the original's protocol. For Linux only.

fn main() -> std::process::ExitCode {
    samovar_events_modules::legacy_main()
}
