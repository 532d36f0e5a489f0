//! The original's aggregation server, which is not private.

samovar_service::payload!(samovar_aggregate_legacy::main);
