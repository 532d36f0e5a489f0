// A thermometer in a simulated room, which warms while the heater is on and cools otherwise.

#include "flag.h"

#define COLDEST 140
#define WARMEST 300

static bool is_heated;
static uint16_t tenths = 180;

static void set_heating_state(const uint8_t *flag, size_t length) {
    is_heated = flag_of(flag, length);
}

static void read_from_sensor(const uint8_t *argument, size_t length) {
    (void)argument;
    (void)length;
    tenths += is_heated ? tenths < WARMEST : -(tenths > COLDEST);
    sm_send(0, &tenths, sizeof tenths);
}

// In LEB128 any such temperature takes two bytes.
static size_t save(uint8_t *state) {
    state[0] = is_heated;
    state[1] = (uint8_t)(tenths | 0x80);
    state[2] = (uint8_t)(tenths >> 7);
    return 3;
}

static bool restore(const uint8_t *state, size_t length) {
    if (length != 3) {
        return false;
    }
    is_heated = state[0];
    tenths = (state[1] & 0x7f) | (uint16_t)state[2] << 7;
    return COLDEST <= tenths && tenths <= WARMEST;
}

const struct sm_module sm_module = {
    .inputs = SM_ENDPOINTS({.name = "set_heating_state", .run = set_heating_state}),
    .outputs = SM_NAMES("send_actual_temp"),
    .entries = SM_ENDPOINTS({.name = "read_from_sensor", .run = read_from_sensor}),
    .save = save,
    .restore = restore,
};
