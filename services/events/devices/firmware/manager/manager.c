// The event manager of a device. It loads modules, runs their timers, and routes their frames: to
// one another, or over the line to the bridge. It is not trusted, and holds no key.

#include <string.h>

#include "board.h"

#define LONGEST_WAIT 1000

struct route {
    bool is_used;
    uint8_t connection[2];
    uint8_t to;
};

static struct slot {
    bool is_loaded;
    bool is_timed;
    uint32_t wake;
    // A connection with no room here goes by way of the bridge.
    struct route routes[ROUTES];
} slots[SLOTS];

// Frames from one module here to another. Their senders repeat any that find no room.
struct parcel {
    size_t length;
    uint8_t to;
};
static uint8_t parcels[PARCELS_SIZE];
static size_t parcels_start, parcels_end;

void line_send(enum kind kind, uint8_t slot, const void *bytes, size_t length) {
    uint8_t head[11] = {(uint8_t)(kind << 4 | slot)};
    size_t used = 1;
    size_t rest = length;
    for (; rest > 0x7f; rest >>= 7) {
        head[used++] = (uint8_t)(rest | 0x80);
    }
    head[used++] = (uint8_t)rest;
    board_write(head, used);
    board_write(bytes, length);
}

void line_skip(size_t length) {
    for (uint8_t byte = 0; length > 0; length--) {
        board_read(&byte, 1);
    }
}

static void unload(uint8_t slot) {
    board_unload(slot);
    memset(&slots[slot], 0, sizeof slots[slot]);
}

static struct route *find_route(uint8_t slot, const uint8_t *connection) {
    for (struct route *it = slots[slot].routes; it < slots[slot].routes + ROUTES; it++) {
        if (it->is_used && memcmp(it->connection, connection, 2) == 0) {
            return it;
        }
    }
    return NULL;
}

static void set_route(uint8_t slot, const uint8_t *order, size_t length) {
    struct route *route = find_route(slot, order);
    for (struct route *it = slots[slot].routes; !route && it < slots[slot].routes + ROUTES; it++) {
        route = it->is_used ? NULL : it;
    }
    if (route) {
        *route = (struct route){length > 2, {order[0], order[1]}, order[2] % SLOTS};
    }
}

static void forward(uint8_t slot, const uint8_t *frame, size_t length) {
    const struct route *route = find_route(slot, frame + AT_CONNECTION);
    board_mark(POINT_LEFT, frame);
    if (!route) {
        line_send(KIND_FRAME, slot, frame, length);
    } else if (sizeof(struct parcel) + length <= sizeof parcels - parcels_end) {
        memcpy(parcels + parcels_end, &(struct parcel){length, route->to}, sizeof(struct parcel));
        memcpy(parcels + parcels_end + sizeof(struct parcel), frame, length);
        parcels_end += sizeof(struct parcel) + length;
    }
}

static void on_reply(uint8_t slot, enum kind kind, const uint8_t *bytes, size_t length) {
    if (kind == KIND_FRAME && length >= HEADER && length <= REQUEST_SIZE) {
        forward(slot, bytes, length);
    } else if (kind == KIND_WAKE && length == 2) {
        slots[slot].is_timed = true;
        slots[slot].wake = board_now() + (bytes[0] | (unsigned)bytes[1] << 8);
    } else if (kind == KIND_MARKS) {
        board_keep_marks(bytes, length);
    } else if (kind == KIND_MANAGE) {
        line_send(kind, slot, bytes, length);
    } else if (kind == KIND_END) {
        line_send(kind, slot, bytes, length);
        unload(slot);
    }
}

static void call(uint8_t slot, enum kind kind, size_t length) {
    if (!slots[slot].is_loaded) {
        return;
    }
    if (kind == KIND_FRAME && length >= HEADER) {
        board_mark(POINT_ARRIVED, board_request);
    }
    slots[slot].is_timed = false;
    const size_t end = board_call(slot, kind, length);
    if (end > REPLY_SIZE) {
        static const uint8_t why[] = "it has crashed";
        on_reply(slot, KIND_END, why, sizeof why - 1);
    }
    for (size_t at = 0; at < end && slots[slot].is_loaded;) {
        const enum kind part = board_reply[at++] >> 4;
        size_t size = 0;
        for (unsigned shift = 0, more = 1; more && at < end && shift < 8 * sizeof size;
             shift += 7) {
            size |= (size_t)(board_reply[at] & 0x7f) << shift;
            more = board_reply[at++] & 0x80;
        }
        if (size > end - at) {
            break;
        }
        on_reply(slot, part, board_reply + at, size);
        at += size;
    }
    board_flush();
}

static void serve_line(void) {
    uint8_t head = 0;
    board_read(&head, 1);
    const enum kind kind = head >> 4;
    const uint8_t slot = head % SLOTS;
    size_t length = 0;
    uint8_t byte = 0x80;
    for (unsigned shift = 0; byte & 0x80 && shift < 8 * sizeof length; shift += 7) {
        board_read(&byte, 1);
        length |= (size_t)(byte & 0x7f) << shift;
    }
    if (kind == KIND_LOAD) {
        unload(slot);
        const char *why = board_load(slot, length);
        slots[slot].is_loaded = !why;
        line_send(KIND_LOAD, slot, why, why ? strlen(why) : 0);
    } else if (length > REQUEST_SIZE) {
        line_skip(length);
    } else {
        board_read(board_request, length);
        if (kind == KIND_END) {
            unload(slot);
        } else if (kind == KIND_ROUTE) {
            set_route(slot, board_request, length);
        } else if (kind == KIND_MARKS) {
            board_give_marks(length > 0);
        } else if (kind == KIND_READY) {
            line_send(KIND_READY, 0, NULL, 0);
        } else if (kind <= KIND_TICK) {
            call(slot, kind, length);
        }
    }
}

static void serve_parcel(void) {
    struct parcel parcel;
    memcpy(&parcel, parcels + parcels_start, sizeof parcel);
    memcpy(board_request, parcels + parcels_start + sizeof parcel, parcel.length);
    parcels_start += sizeof parcel + parcel.length;
    if (parcels_start == parcels_end) {
        parcels_start = parcels_end = 0;
    }
    call(parcel.to, KIND_FRAME, parcel.length);
}

// Polls the modules that are due, and gives the milliseconds until another is.
static uint16_t serve_timers(void) {
    int32_t soonest = LONGEST_WAIT;
    for (uint8_t slot = 0; slot < SLOTS; slot++) {
        const int32_t left =
            slots[slot].is_timed ? (int32_t)(slots[slot].wake - board_now()) : soonest;
        if (left <= 0 && slots[slot].is_timed) {
            call(slot, KIND_POLL, 0);
        }
        soonest = left < soonest ? left : soonest;
    }
    return soonest > 0 ? (uint16_t)soonest : 0;
}

int main(void) {
    board_start();
    line_send(KIND_READY, 0, NULL, 0);
    for (;;) {
        const uint16_t idle = serve_timers();
        if (board_wait(parcels_end > 0 ? 0 : idle)) {
            serve_line();
        }
        if (parcels_end > 0) {
            serve_parcel();
        }
    }
}
