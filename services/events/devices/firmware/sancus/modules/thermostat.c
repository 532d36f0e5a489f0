// The switch of a heater.

#include "relay.h"

const struct sm_module sm_module = {
    .inputs = SM_ENDPOINTS({.name = "set_heating", .run = set}),
    .outputs = SM_NAMES("send_heating_state"),
    .save = save,
    .restore = restore,
};
