// Handing over to a successor, and taking over; see `Snapshot` in the protocol's crate.

#include "runtime.h"

// The milliseconds that a frozen instance waits to be retired before it runs again.
#define FREEZE_TIME 5000

static const char only_own[] = "on Sancus it hands over its own state; leave --entry out";

uint16_t ends_in_use(void) {
    uint16_t count = 0;
    EACH_END(end) {
        count++;
    }
    return count;
}

const char *freeze(void) {
    if (take_number() != 0) {
        return only_own;
    }
    uint8_t state[SM_LONGEST_STATE];
    put_number(SNAPSHOT);
    put_number(1);
    put_bytes(state, sm_module.save ? sm_module.save(state) : 0);
    put_number(ends_in_use());
    EACH_END(end) {
        put_number(end->number);
        put_count(&end->acknowledged);
        put_number(end->waiting);
        for (const uint8_t *event = end->queue; event < end->queue + end->queued;
             event += 1 + *event) {
            put_bytes(event + 1, *event);
        }
        put_count(&end->delivered);
    }
    if (is_too_long) {
        return "too many of its events are waiting; see `status`";
    }
    self.phase = FROZEN;
    self.thaw = (struct timer){true, self.now + FREEZE_TIME};
    return NULL;
}

// A held instance has sealed nothing yet, so its ends can go on from anywhere.
const char *restore(void) {
    if (take_number() != 1) {
        return only_own;
    }
    const size_t length = take_number();
    const uint8_t *state = take(length);
    uint16_t left = take_number();
    bool fits = left == ends_in_use();
    for (; fits && left > 0; left--) {
        struct end *end = find_end(take_number());
        if (!end) {
            return "it lacks one of the old connections; run `connect`";
        }
        end->acknowledged = take_count();
        end->waiting = end->queued = 0;
        for (uint16_t waiting = take_number(); fits && waiting > 0; waiting--) {
            const size_t size = take_number();
            const uint8_t *event = take(size);
            fits = event && link_push(end, event, size);
        }
        end->delivered = take_count();
    }
    if (!fits || is_damaged) {
        return "the old connections do not fit it; see `status`";
    }
    if (take_number() != 0) {
        return only_own;
    }
    if (!(sm_module.restore ? sm_module.restore(state, length) : length == 0)) {
        return "it cannot read the old state; see its `restore`";
    }
    self.phase = RESTORED;
    put_number(DONE);
    return NULL;
}
