// What the parts of a module's runtime share. It does what `Core` does in Rust, in fixed memory.
// All of it is trusted code. Protecting a module clears its data, which is how all of this starts.
#pragma once

#include <string.h>

#include "message.h"
#include "samovar.h"
#include "sizes.h"

#define KEY 16
#define TAG 16
#define ENDS 6
#define QUEUE 112

enum side { FROM, TO };
enum role { INPUT, OUTPUT, REQUEST, HANDLER, ENTRY };
enum phase { RUNNING, HELD, RESTORED, STARTED, FROZEN, RETIRED };

// A number of 64 bits, big-endian as in a frame.
struct count {
    uint8_t bytes[8];
};

struct timer {
    bool is_set;
    uint16_t at;
};

// One end of a connection.
struct end {
    bool is_used;
    // Whether the other end is known to have these keys.
    bool has_heard;
    uint16_t number;
    uint8_t role, index;
    uint8_t keys[2][KEY];
    struct count mark, acknowledged, delivered;
    struct timer resend, ack;
    uint16_t patience;
    // The events that are not acknowledged, how many of them have been sent, and their bytes.
    uint16_t waiting, under_way, queued;
    // Each follows its length.
    uint8_t queue[QUEUE];
};

extern struct instance {
    enum phase phase;
    struct timer thaw;
    // Milliseconds by the caller's word. No guarantee rests on them.
    uint16_t now;
    // A bit for each entry that the node may call.
    uint16_t periodic;
    bool is_probed;
    // Whether it has a deployer, who has not disabled or retired it.
    bool is_wanted;
    // Why it cannot go on.
    const char *failure;
    uint8_t result[SM_LONGEST_EVENT];
    size_t result_length;
    struct end ends[ENDS];
} self;

// NOLINTBEGIN(bugprone-macro-parentheses): it declares its argument.
#define EACH_END(end)                                                                              \
    for (struct end *end = self.ends; end < self.ends + ENDS; end++)                               \
        if (end->is_used)
// NOLINTEND(bugprone-macro-parentheses)

// call.c
void reply(enum kind kind, const void *bytes, size_t length);
bool is_running(void);
bool is_ready(void);
void set_timer(struct timer *timer, uint16_t delay);
bool has_rung(struct timer *timer);
size_t count_of(enum role role);

// cipher.c
void mac(const uint8_t *key, const uint8_t *message, size_t length, uint8_t *tag);
size_t seal(const uint8_t *key, uint8_t *frame, size_t text_length);
bool unseal(const uint8_t *key, uint8_t *frame, size_t length);

// link.c
void increment(struct count *count);
struct end *find_end(uint16_t number);
void link_restart(struct end *end);
bool link_push(struct end *end, const void *event, size_t length);
void link_receive(uint8_t *frame, size_t length);
void link_poll(struct end *end);

// session.c
void manage(uint8_t *request, size_t length);

// commands.c: reads a command and writes its reply. It gives why it refuses, or NULL.
const char *obey(void);

// update.c
uint16_t ends_in_use(void);
const char *freeze(void);
const char *restore(void);

// postcard.c: one reader and one writer, which go on harmlessly past their ends.
extern bool is_damaged, is_too_long;
void start_reading(const uint8_t *bytes, size_t length);
const uint8_t *take(size_t length);
struct count take_count(void);
uint16_t take_number(void);
void start_writing(uint8_t *bytes, size_t room);
size_t written(void);
void put_count(const struct count *count);
void put_number(uint16_t number);
void put_bytes(const void *bytes, size_t length);
void put_text(const char *text);

// The variants of `Reply`.
enum answer { DONE, NAMES, STATUS, FORGOT, BYTES, SNAPSHOT, PROBES };
