//! The server of private running totals.

samovar_service::payload!(samovar_aggregate_core::main);
