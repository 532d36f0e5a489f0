// One call from the event manager: copy in, bound, parse, and send what is due.

#include "runtime.h"

#define FIRST_ENTRY 5

// A module is ready while each of its queues has room for this.
#define ROOM (2 * (1 + SM_LONGEST_EVENT))

// Tells entry.S to end the module's protection.
#define UNPROTECT SIZE_MAX

// From module.ld.
extern uint8_t sm_initial_start[], sm_initial_end[], sm_data_start[];
extern const uint8_t sm_initial_values[];

struct instance self;

static uint8_t request[REQUEST_SIZE] __attribute__((aligned(2)));
static size_t replied;

// Frames leave room for the messages that end a reply. Their ends send them again.
void reply(enum kind kind, const void *bytes, size_t length) {
    uint8_t *const out = (uint8_t *)REPLY_AT;
    if (replied + 3 + length + (kind == KIND_FRAME ? 128 : 0) <= REPLY_SIZE) {
        out[replied++] = (uint8_t)(kind << 4);
        if (length > 0x7f) {
            out[replied++] = (uint8_t)(length | 0x80);
        }
        out[replied++] = (uint8_t)(length > 0x7f ? length >> 7 : length);
        memcpy(out + replied, bytes, length);
        replied += length;
    }
}

bool is_running(void) { return (self.phase == RUNNING || self.phase == STARTED) && !self.failure; }

bool is_ready(void) {
    EACH_END(end) {
        if (end->queued > QUEUE - ROOM) {
            return false;
        }
    }
    return is_running();
}

void set_timer(struct timer *timer, uint16_t delay) {
    if (!timer->is_set) {
        *timer = (struct timer){true, self.now + delay};
    }
}

bool has_rung(struct timer *timer) {
    const bool is_due = timer->is_set && (int16_t)(timer->at - self.now) <= 0;
    timer->is_set &= !is_due;
    return is_due;
}

size_t count_of(enum role role) {
    const struct sm_endpoint *list = role == INPUT ? sm_module.inputs : sm_module.entries;
    size_t count = 0;
    while (role == OUTPUT && sm_module.outputs && sm_module.outputs[count]) {
        count++;
    }
    while ((role == INPUT || role == ENTRY) && list && list[count].name) {
        count++;
    }
    return count;
}

void sm_send(uint8_t output, const void *event, size_t length) {
    bool fits = output < count_of(OUTPUT) && length <= SM_LONGEST_EVENT;
    EACH_END(end) {
        if (fits && end->role == OUTPUT && end->index == output) {
            fits = link_push(end, event, length);
        }
    }
    if (!fits) {
        self.failure = "it sent too much, or on no output; see sm_send";
    }
}

void sm_return(const void *result, size_t length) {
    if (length > SM_LONGEST_EVENT) {
        self.failure = "its result is too long; see sm_return";
    } else {
        memcpy(self.result, result, length);
        self.result_length = length;
    }
}

static void tick(uint16_t index) {
    if (index < 16 && self.periodic >> index & 1 && is_ready()) {
        sm_module.entries[index].run(request, 0);
    }
}

static uint16_t sooner(uint16_t delay, const struct timer *timer) {
    const uint16_t left = timer->at - self.now;
    return timer->is_set && left < delay ? left : delay;
}

static void poll(void) {
    if (has_rung(&self.thaw) && self.phase == FROZEN) {
        self.phase = RUNNING;
    }
    uint16_t delay = sooner(UINT16_MAX, &self.thaw);
    EACH_END(end) {
        if (is_running()) {
            link_poll(end);
            delay = sooner(sooner(delay, &end->resend), &end->ack);
        }
    }
    if (delay != UINT16_MAX) {
        reply(KIND_WAKE, &delay, sizeof delay);
    }
}

// A driver keeps the LED for as long as its deployer wants it.
static bool may_end(void) {
    return (uintptr_t)sm_data_start == (uintptr_t)sm_initial_start || !self.is_wanted ||
           self.failure;
}

size_t sm_call(enum kind kind, size_t length, uint16_t now) {
    static bool has_started;
    if (!has_started) {
        memcpy(sm_initial_start, sm_initial_values,
               (uintptr_t)sm_initial_end - (uintptr_t)sm_initial_start);
        has_started = true;
    }
    if (kind == KIND_END || length > sizeof request) {
        return kind == KIND_END && may_end() ? UNPROTECT : 0;
    }
    memcpy(request, (const uint8_t *)REQUEST_AT, length);
    self.now = now;
    replied = 0;
    if (kind == KIND_FRAME) {
        link_receive(request, length);
    } else if (kind == KIND_MANAGE) {
        manage(request, length);
    } else if (kind == KIND_TICK && length == 2) {
        tick((request[0] | (uint16_t)request[1] << 8) - FIRST_ENTRY);
    }
    poll();
    if (self.failure) {
        reply(KIND_END, self.failure, strlen(self.failure));
    }
    memset(request, 0, length);
    return replied;
}
