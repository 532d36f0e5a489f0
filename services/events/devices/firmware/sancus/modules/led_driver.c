// The driver of the board's LED, which only the one module that it is granted to can switch. What
// it says of the LED, it reads from the register.

#include "flag.h"

static bool is_initialised;

static void show(uint16_t is_lit) {
    if (is_initialised) {
        sm_led = is_lit;
        sm_send(0, &(uint16_t){sm_led}, 2);
    }
}

static void init_led(const uint8_t *event, size_t length) {
    (void)event;
    (void)length;
    is_initialised = true;
    show(sm_led);
}

static void toggle_led(const uint8_t *event, size_t length) {
    (void)event;
    (void)length;
    show(!sm_led);
}

static void update_led(const uint8_t *flag, size_t length) { show(flag_of(flag, length)); }

static void read_led(const uint8_t *argument, size_t length) {
    (void)argument;
    (void)length;
    sm_return(&(uint16_t){sm_led}, 2);
}

static size_t save(uint8_t *state) {
    state[0] = is_initialised;
    state[1] = (uint8_t)sm_led;
    return 1U + is_initialised;
}

static bool restore(const uint8_t *state, size_t length) {
    is_initialised = length == 2;
    sm_led = is_initialised && state[1];
    return length > 0 && length == 1U + state[0];
}

const struct sm_module sm_module = {
    .inputs = SM_ENDPOINTS({.name = "init_led", .run = init_led},
                           {.name = "toggle_led", .run = toggle_led, .is_exclusive = true},
                           {.name = "update_led", .run = update_led, .is_exclusive = true}),
    .outputs = SM_NAMES("send_led_state"),
    .entries = SM_ENDPOINTS({.name = "read_led", .run = read_led}),
    .save = save,
    .restore = restore,
};
