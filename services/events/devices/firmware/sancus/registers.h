// The board's peripherals.
#pragma once

#include <stdint.h>

#include "message.h"

#define REGISTER(address) (*(volatile uint16_t *)(address))
#define SERIAL REGISTER(0x180)
#define SERIAL_STATUS REGISTER(0x182)
#define CLOCK REGISTER(0x184)
#define CLOCK_HIGH REGISTER(0x186)
#define SLEEP REGISTER(0x188)
#define RANDOM REGISTER(0x18a)

#define CAN_READ 1
#define CAN_WRITE 2

// Shows a logic analyser that an event is passing: its connection, its counter's low bits, and
// where.
static inline void mark(enum point point, const uint8_t *frame) {
    if (frame[0] == PURPOSE_EVENT) {
        REGISTER(0x18c) = (uint16_t)frame[AT_CONNECTION] << 8 | frame[AT_CONNECTION + 1];
        REGISTER(0x18e) = (uint16_t)frame[HEADER - 2] << 8 | frame[HEADER - 1];
        REGISTER(0x190) = point;
    }
}
