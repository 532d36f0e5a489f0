// The event manager is the guest's first process, and its only one beside OP-TEE's supplicant.
#pragma once

#include <stdbool.h>

// Readies Linux for OP-TEE, and gives the line.
int init_system(void);

// Says that `what` has gone wrong, and turns the machine off.
_Noreturn void give_up(const char *what);

static inline void require(bool is_well, const char *what) {
    if (!is_well) {
        give_up(what);
    }
}
