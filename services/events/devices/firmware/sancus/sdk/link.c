// One end of a connection, over which events arrive once and in order. With no memory for events
// that come early, it leaves them to be sent again.

#include "registers.h"
#include "runtime.h"

#define WINDOW 4

// In milliseconds. An event and its acknowledgement take eleven on the line.
#define ACK_DELAY 5
#define FIRST_PATIENCE 125
#define LONGEST_PATIENCE 1000

#define LONGEST_FRAME (HEADER + SM_LONGEST_EVENT + TAG)

static enum side side_of(const struct end *end) { return end->role == OUTPUT ? FROM : TO; }

static void passing(enum point point, const uint8_t *frame) {
    if (self.is_probed) {
        mark(point, frame);
    }
}

void increment(struct count *count) {
    for (size_t at = sizeof count->bytes; at > 0 && ++count->bytes[at - 1] == 0; at--) {
    }
}

struct end *find_end(uint16_t number) {
    EACH_END(end) {
        if (end->number == number) {
            return end;
        }
    }
    return NULL;
}

// Under new keys. It tells the other end at once that they are here.
void link_restart(struct end *end) {
    end->has_heard = end->resend.is_set = false;
    end->under_way = 0;
    end->patience = FIRST_PATIENCE;
    end->ack = (struct timer){true, self.now};
}

bool link_push(struct end *end, const void *event, size_t length) {
    if (length > SM_LONGEST_EVENT || end->queued + 1 + length > QUEUE) {
        return false;
    }
    end->queue[end->queued] = (uint8_t)length;
    memcpy(end->queue + end->queued + 1, event, length);
    end->queued += 1 + length;
    end->waiting++;
    return true;
}

static void on_acknowledged(struct end *end, const uint8_t *below) {
    while (end->waiting > 0 && memcmp(&end->acknowledged, below, sizeof(struct count)) < 0) {
        const size_t size = 1U + end->queue[0];
        end->queued -= size;
        memmove(end->queue, end->queue + size, end->queued);
        memset(end->queue + end->queued, 0, size);
        increment(&end->acknowledged);
        end->waiting--;
        end->under_way -= end->under_way > 0;
        end->resend.is_set = false;
        end->patience = FIRST_PATIENCE;
    }
}

void link_receive(uint8_t *frame, size_t length) {
    if (length < HEADER + TAG || length > LONGEST_FRAME || frame[0] > PURPOSE_GAP ||
        !is_running()) {
        return;
    }
    struct end *end = find_end((uint16_t)frame[AT_CONNECTION] << 8 | frame[AT_CONNECTION + 1]);
    if (!end || frame[AT_SIDE] != !side_of(end)) {
        return;
    }
    passing(POINT_ENTERED, frame);
    if (!unseal(end->keys[frame[AT_SIDE]], frame, length)) {
        return;
    }
    passing(POINT_OPENED, frame);
    if (!end->has_heard) {
        end->has_heard = true;
        end->under_way = 0;
    }
    if (frame[0] != PURPOSE_EVENT) {
        on_acknowledged(end, frame + AT_COUNTER);
        return;
    }
    set_timer(&end->ack, ACK_DELAY);
    const bool is_next = memcmp(&end->delivered, frame + AT_COUNTER, sizeof(struct count)) == 0;
    if (is_next && end->role == INPUT && is_ready()) {
        increment(&end->delivered);
        sm_module.inputs[end->index].run(frame + HEADER, length - HEADER - TAG);
    }
}

// `event` starts with its length.
static void send(const struct end *end, enum purpose purpose, const struct count *counter,
                 const uint8_t *event) {
    uint8_t frame[LONGEST_FRAME] __attribute__((aligned(2)));
    frame[0] = purpose;
    frame[AT_SIDE] = side_of(end);
    frame[AT_CONNECTION] = end->number >> 8;
    frame[AT_CONNECTION + 1] = (uint8_t)end->number;
    memcpy(frame + AT_COUNTER, counter, sizeof *counter);
    memcpy(frame + HEADER, event + 1, event[0]);
    passing(POINT_SEALING, frame);
    const size_t length = seal(end->keys[side_of(end)], frame, event[0]);
    passing(POINT_SEALED, frame);
    reply(KIND_FRAME, frame, length);
}

void link_poll(struct end *end) {
    if (has_rung(&end->resend)) {
        end->under_way = 0;
        end->patience = end->patience < LONGEST_PATIENCE ? 2 * end->patience : LONGEST_PATIENCE;
    }
    if (end->under_way < end->waiting) {
        struct count counter = end->acknowledged;
        const uint8_t *event = end->queue;
        for (uint16_t place = 0; place < end->waiting && place < WINDOW; place++) {
            if (place == end->under_way) {
                send(end, PURPOSE_EVENT, &counter, event);
                end->under_way++;
            }
            increment(&counter);
            event += 1 + event[0];
        }
    }
    if (end->under_way > 0) {
        set_timer(&end->resend, end->patience);
    }
    if (has_rung(&end->ack)) {
        send(end, PURPOSE_ACK, &end->delivered, (const uint8_t *)"");
    }
}
