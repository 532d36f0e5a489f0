//! A messaging server.

samovar_service::payload!(samovar_messaging_core::main);
