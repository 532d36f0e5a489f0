// What an instance does for its deployer; see `Command` in the protocol's crate.

#include "runtime.h"

enum command {
    DESCRIBE,
    GET_STATUS,
    CONNECT,
    DISCONNECT,
    RUN,
    ALLOW_PERIODIC,
    DISABLE,
    HOLD,
    FREEZE,
    RESTORE,
    RETIRE,
    START,
    SETTLE,
    PROBE,
};

enum counting { AFRESH, GOES_ON, RESENDS };

#define SPONGENT 1

static const char no_endpoint[] = "it has no such endpoint";

static void describe(void) {
    put_number(NAMES);
    for (enum role role = INPUT; role <= ENTRY; role++) {
        put_number(count_of(role));
        for (size_t at = 0; at < count_of(role); at++) {
            const struct sm_endpoint *list = role == INPUT ? sm_module.inputs : sm_module.entries;
            put_text(role == OUTPUT ? sm_module.outputs[at] : list[at].name);
        }
    }
}

static void put_progress(const struct end *end) {
    struct count sent = end->acknowledged;
    for (uint16_t more = end->waiting; more > 0; more--) {
        increment(&sent);
    }
    put_count(&sent);
    put_count(&end->acknowledged);
    put_count(&end->delivered);
}

static void status(void) {
    put_number(STATUS);
    put_number(self.phase);
    if (self.phase == FROZEN) {
        put_number(0);
    }
    put_number(ends_in_use());
    EACH_END(end) {
        put_number(end->number);
        put_count(&end->mark);
        put_progress(end);
    }
}

static void forget(struct end *end) {
    put_number(end ? FORGOT : DONE);
    if (end) {
        put_progress(end);
        memset(end, 0, sizeof *end);
    }
}

static bool is_exclusive(uint16_t role, uint16_t index) {
    return role == INPUT && sm_module.inputs[index].is_exclusive;
}

static const char *connect(void) {
    const uint16_t number = take_number();
    const uint16_t role = take_number();
    const uint16_t index = take_number();
    const uint16_t cipher = take_number();
    const uint8_t *keys = take(2 * KEY);
    const uint16_t counting = take_number();
    const struct count mark = take_count();
    if (is_damaged || role > OUTPUT || index >= count_of(role)) {
        return no_endpoint;
    }
    if (cipher != SPONGENT) {
        return "Sancus has no AES; make the connection's encryption spongent";
    }
    struct end *const before = find_end(number);
    struct end *end = before;
    for (struct end *it = self.ends; it < self.ends + ENDS; it++) {
        if (it->is_used && it != before && is_exclusive(role, index) &&
            is_exclusive(it->role, it->index)) {
            return "its input is granted to another connection; remove that one";
        }
        end = end || it->is_used ? end : it;
    }
    if (counting == GOES_ON && !before) {
        return "it has no such connection to go on with; run `connect`";
    }
    if (!end) {
        return "it has the six connections that it can have; remove one";
    }
    forget(counting == AFRESH ? before : NULL);
    if (counting == RESENDS) {
        memset(&end->acknowledged, 0, sizeof end->acknowledged);
    }
    end->is_used = true;
    end->number = number;
    end->role = (uint8_t)role;
    end->index = (uint8_t)index;
    end->mark = mark;
    memcpy(end->keys, keys, sizeof end->keys);
    link_restart(end);
    return NULL;
}

static const char *run(void) {
    const uint16_t role = take_number();
    const uint16_t index = take_number();
    const size_t length = take_number();
    const uint8_t *bytes = take(length);
    if (is_damaged || role == OUTPUT || index >= count_of(role)) {
        return no_endpoint;
    }
    if (!is_ready()) {
        return "its connections are full; see `status`";
    }
    self.result_length = 0;
    (role == INPUT ? sm_module.inputs : sm_module.entries)[index].run(bytes, length);
    put_number(BYTES);
    put_bytes(self.result, self.result_length);
    return NULL;
}

static const char *allow_periodic(void) {
    uint16_t allowed = 0;
    for (uint16_t left = take_number(); left > 0; left--) {
        const uint16_t role = take_number();
        const uint16_t index = take_number();
        if (role != ENTRY || index >= count_of(ENTRY) || index >= 16) {
            return no_endpoint;
        }
        allowed |= 1U << index;
    }
    self.periodic = allowed;
    put_number(DONE);
    return NULL;
}

// Those that only change the phase, or forget.
static bool change(uint16_t command, enum phase phase) {
    const bool retires = command == RETIRE && phase >= FROZEN;
    if (retires || command == DISABLE) {
        self.phase = retires ? RETIRED : phase;
        memset(self.ends, 0, sizeof self.ends);
        self.periodic = 0;
        self.is_wanted = false;
    } else if (command == HOLD && phase == RUNNING && ends_in_use() == 0) {
        self.phase = HELD;
    } else if (command == START && phase == RESTORED) {
        self.phase = STARTED;
    } else if ((command == START && phase == FROZEN) || (command == SETTLE && phase == STARTED)) {
        self.phase = RUNNING;
    } else {
        return (command == START || command == SETTLE) && is_running();
    }
    return true;
}

const char *obey(void) {
    const uint16_t command = take_number();
    if (command == DESCRIBE) {
        describe();
    } else if (command == GET_STATUS) {
        status();
    } else if (command == PROBE) {
        self.is_probed = take_number();
        put_number(PROBES);
        put_number(0);
    } else if (self.phase == RETIRED && command != RETIRE) {
        return "it has been retired";
    } else if (command == CONNECT) {
        self.is_wanted = true;
        return connect();
    } else if (command == DISCONNECT) {
        forget(find_end(take_number()));
    } else if (command == RUN && is_running()) {
        return run();
    } else if (command == ALLOW_PERIODIC) {
        return allow_periodic();
    } else if (command == FREEZE && self.phase == RUNNING) {
        return freeze();
    } else if (command == RESTORE && self.phase == HELD) {
        return restore();
    } else if (change(command, self.phase)) {
        put_number(DONE);
    } else {
        return "it cannot do that in its phase";
    }
    return NULL;
}
