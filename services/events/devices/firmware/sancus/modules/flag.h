// The home's flags: two bytes, little-endian. These modules do what those in Rust do, and keep
// their state as those do, so that an update can move one to or from any kind of node.
#pragma once

#include <samovar.h>

static inline uint16_t flag_of(const uint8_t *bytes, size_t length) {
    uint8_t any = 0;
    while (length-- > 0) {
        any |= bytes[length];
    }
    return any != 0;
}
