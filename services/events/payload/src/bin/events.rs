//! The built-in modules of event-driven applications.

samovar_service::payload!(samovar_events_modules::main);
