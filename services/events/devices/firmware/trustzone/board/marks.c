// The times at which events pass, by the processor's counter, which both worlds can read. The
// bridge is given the counter's frequency and its value now, and then the marks.

#include <string.h>

#include "board.h"

#define MOST_MARKS 0x10000

struct mark {
    uint64_t ticks;
    uint32_t point;
    uint8_t header[HEADER];
};

static struct {
    uint64_t frequency, now;
    struct mark marks[MOST_MARKS];
} kept;
static size_t count;
static bool is_on;

static uint64_t ticks(void) {
    uint64_t value = 0;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(value));
    return value;
}

void board_keep_marks(const uint8_t *marks, size_t length) {
    const size_t more = length / sizeof(struct mark);
    if (is_on && more <= MOST_MARKS - count) {
        memcpy(kept.marks + count, marks, more * sizeof(struct mark));
        count += more;
    }
}

void board_mark(enum point point, const uint8_t *frame) {
    if (is_on && frame[0] == PURPOSE_EVENT) {
        struct mark mark = {.ticks = ticks(), .point = point};
        memcpy(mark.header, frame, HEADER);
        board_keep_marks((const uint8_t *)&mark, sizeof mark);
    }
}

void board_give_marks(bool goes_on) {
    __asm__("mrs %0, cntfrq_el0" : "=r"(kept.frequency));
    kept.now = ticks();
    line_send(KIND_MARKS, 0, &kept, 2 * sizeof(uint64_t) + count * sizeof(struct mark));
    count = 0;
    is_on = goes_on;
}
