// What the author of a module for Sancus writes against. A module defines `sm_module`.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The most bytes in an event, and in the result of an entry.
#define SM_LONGEST_EVENT 32

// The most bytes of state that an update hands over.
#define SM_LONGEST_STATE 64

// An input, or an entry.
struct sm_endpoint {
    const char *name;
    void (*run)(const uint8_t *bytes, size_t length);
    // Such inputs, all together, take only one connection.
    bool is_exclusive;
};

// Each list may be left out, and otherwise ends with a name of NULL, as these macros make it.
#define SM_ENDPOINTS(...) ((const struct sm_endpoint[]){__VA_ARGS__, {.name = NULL}})
#define SM_NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

struct sm_module {
    const struct sm_endpoint *inputs;
    const char *const *outputs;
    // Up to 16.
    const struct sm_endpoint *entries;
    // Writes its state for its successor, and gives the length. A module with none leaves both out.
    size_t (*save)(uint8_t *state);
    // Reads that. False calls the update off.
    bool (*restore)(const uint8_t *state, size_t length);
};

extern const struct sm_module sm_module;

// Sends on each connection of the output at this place in the list. One run has room for 66 bytes
// on an output, of which each event takes one more than its length. More ends the module.
void sm_send(uint8_t output, const void *event, size_t length);

// Gives the result of the entry that is running.
void sm_return(const void *result, size_t length);

// The LED. A module that names it has it within its protected data, so nothing else can switch it.
extern volatile uint16_t sm_led;
