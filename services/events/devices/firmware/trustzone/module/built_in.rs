//! The built-in modules, as one program for the secure world.

#![no_std]
#![no_main]

samovar_events_sdk::program!(by_name: samovar_events_modules::application);
