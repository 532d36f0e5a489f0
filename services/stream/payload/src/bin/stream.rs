//! The stream server.

samovar_service::payload!(samovar_stream_core::main);
