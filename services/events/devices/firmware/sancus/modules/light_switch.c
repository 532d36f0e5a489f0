// A light switch.

#include "relay.h"

const struct sm_module sm_module = {
    .inputs = SM_ENDPOINTS({.name = "set_switch", .run = set}),
    .outputs = SM_NAMES("send_switch_state"),
    .save = save,
    .restore = restore,
};
