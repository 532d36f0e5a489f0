// A user's module for Sancus: the part of the built-in counter that a chain needs.

#include <samovar.h>

static uint16_t count, strays;

static void numbered(const uint8_t *event, size_t length) {
    strays += length != 4 || ((uint16_t)event[2] << 8 | event[3]) != count;
    count++;
    sm_send(0, event, length);
}

static void give(uint16_t number) { sm_return((uint8_t[]){number >> 8, (uint8_t)number}, 2); }

static void report(const uint8_t *argument, size_t length) {
    (void)argument;
    (void)length;
    give(count);
}

static void report_strays(const uint8_t *argument, size_t length) {
    (void)argument;
    (void)length;
    give(strays);
}

// With the address of another module's data, it breaks the rules.
static void peek(const uint8_t *address, size_t length) {
    give(length == 2 ? *(const uint16_t *)((uint16_t)address[0] << 8 | address[1]) : 0);
}

static size_t save(uint8_t *state) {
    state[0] = (uint8_t)count;
    state[1] = (uint8_t)strays;
    return 2;
}

static bool restore(const uint8_t *state, size_t length) {
    count = state[0];
    strays = state[1];
    return length == 2;
}

const struct sm_module sm_module = {
    .inputs = SM_ENDPOINTS({.name = "numbered", .run = numbered}),
    .outputs = SM_NAMES("numbers"),
    .entries =
        SM_ENDPOINTS({.name = "report", .run = report}, {.name = "strays", .run = report_strays},
                     {.name = "peek", .run = peek}),
    .save = save,
    .restore = restore,
};
