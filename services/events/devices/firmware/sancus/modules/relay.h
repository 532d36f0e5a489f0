// Something that is on or off, and says so on its first output each time that it is set.
#pragma once

#include "flag.h"

static uint16_t is_on;

static void set(const uint8_t *flag, size_t length) {
    is_on = flag_of(flag, length);
    sm_send(0, &is_on, sizeof is_on);
}

static size_t save(uint8_t *state) {
    state[0] = (uint8_t)is_on;
    return 1;
}

static bool restore(const uint8_t *state, size_t length) {
    is_on = flag_of(state, length);
    return length == 1;
}
