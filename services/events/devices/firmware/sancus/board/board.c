// The event manager's board: a Sancus microcontroller on a serial line. All of this is unprotected.

#include "board.h"
#include "registers.h"

// The firmware starts above the slots.
#define SLOTS_START 0x5c00
#define SLOTS_END 0xec00

// What comes before a module's text in its program.
struct layout {
    uint16_t vendor, text_start, text_end, data_start, data_end;
};

// In start.S.
uint16_t sancus_protect(const struct layout *layout);
uint16_t sancus_id(uint16_t address);
size_t sancus_enter(enum kind kind, size_t length, uint16_t now, uint16_t entry);

uint8_t *board_request;
const uint8_t *board_reply;

// Where each slot's module starts, or 0.
static uint16_t entries[SLOTS];

void board_start(void) {
    board_request = (uint8_t *)REQUEST_AT;
    board_reply = (const uint8_t *)REPLY_AT;
}

uint32_t board_now(void) {
    const uint16_t low = CLOCK;
    return (uint32_t)CLOCK_HIGH << 16 | low;
}

bool board_wait(uint16_t milliseconds) {
    SLEEP = milliseconds;
    return SERIAL_STATUS & CAN_READ;
}

void board_read(uint8_t *bytes, size_t length) {
    for (; length > 0; length--) {
        while (!(SERIAL_STATUS & CAN_READ)) {
            SLEEP = UINT16_MAX;
        }
        *bytes++ = (uint8_t)SERIAL;
    }
}

void board_write(const uint8_t *bytes, size_t length) {
    for (; length > 0; length--) {
        while (!(SERIAL_STATUS & CAN_WRITE)) {
            SLEEP = 1;
        }
        SERIAL = *bytes++;
    }
}

void board_flush(void) {}

const char *board_load(uint8_t slot, size_t length) {
    struct layout layout = {0};
    if (length >= sizeof layout) {
        board_read((uint8_t *)&layout, sizeof layout);
        length -= sizeof layout;
    }
    const bool fits = SLOTS_START <= layout.text_start && layout.text_start < layout.text_end &&
                      layout.text_end <= SLOTS_END && layout.data_end <= REQUEST_AT &&
                      length == (size_t)(layout.text_end - layout.text_start);
    if (!fits || entries[slot] != 0) {
        line_skip(length);
        return fits ? "the LED's driver is in its place; start the node again"
                    : "it is no program for Sancus";
    }
    board_read((uint8_t *)layout.text_start, length);
    entries[slot] = sancus_protect(&layout) != 0 ? layout.text_start : 0;
    return entries[slot] != 0 ? NULL : "the processor would not protect it";
}

// Only a module can end its own protection.
void board_unload(uint8_t slot) {
    if (entries[slot] != 0) {
        board_call(slot, KIND_END, 0);
        entries[slot] = sancus_id(entries[slot]) != 0 ? entries[slot] : 0;
    }
}

size_t board_call(uint8_t slot, enum kind kind, size_t length) {
    return sancus_enter(kind, length, CLOCK, entries[slot]);
}

void board_mark(enum point point, const uint8_t *frame) { mark(point, frame); }

// The logic analyser has them.
void board_keep_marks(const uint8_t *marks, size_t length) {
    (void)marks;
    (void)length;
}

void board_give_marks(bool goes_on) { (void)goes_on; }
