// The handshake with the deployer, and the sealed channel that follows; see `device.rs` in the
// protocol's crate.

#include "registers.h"
#include "runtime.h"

#define OFFER 32
#define NONCE 16

enum { REQUEST_OFFER, REQUEST_SEALED };
enum { OK, REFUSED };

static bool has_keys;
static uint8_t keys[2][KEY] __attribute__((aligned(2)));

// The reply to the last command, which is given again if it is asked again. It has that counter.
static uint8_t last[REQUEST_SIZE] __attribute__((aligned(2)));
static size_t last_length;

// Its own nonce makes the keys new, whatever it is offered.
static void answer_offer(const uint8_t *offer) {
    if (last_length > 0) {
        static const char refusal[] = "\1\52it already has a deployer; deploy it again";
        reply(KIND_MANAGE, refusal, sizeof refusal - 1);
        return;
    }
    struct {
        uint16_t purpose;
        uint8_t offer[OFFER];
        uint16_t nonce[NONCE / 2];
        uint8_t tag[TAG];
    } it;
    memcpy(it.offer, offer, OFFER);
    for (size_t at = 0; at < NONCE / 2; at++) {
        it.nonce[at] = RANDOM;
    }
    for (it.purpose = 0; it.purpose < 3; it.purpose++) {
        mac(NULL, (const uint8_t *)&it, sizeof it - TAG,
            it.purpose < 2 ? keys[it.purpose] : it.tag);
    }
    has_keys = true;
    it.offer[OFFER - 1] = OK;
    reply(KIND_MANAGE, (const uint8_t *)it.nonce - 1, 1 + NONCE + TAG);
}

static void answer_command(const uint8_t *frame, size_t length) {
    const size_t room = sizeof last - HEADER - TAG;
    self.is_wanted |= last_length == 0;
    start_reading(frame + HEADER, length - HEADER - TAG);
    start_writing(last + HEADER, room);
    put_number(OK);
    const char *refusal = obey();
    if (refusal || is_too_long) {
        start_writing(last + HEADER, room);
        put_number(REFUSED);
        put_text(refusal ? refusal : "its answer is too long for Sancus");
    }
    // Sancus's core works in words.
    if (written() % 2 != 0) {
        put_number(0);
    }
    memcpy(last, frame, HEADER);
    last[AT_SIDE] = TO;
    last_length = seal(keys[TO], last, written());
}

// Whether `last` answers it.
static bool take_command(uint8_t *frame, size_t length) {
    static const uint8_t start[AT_COUNTER] = {PURPOSE_MANAGE, FROM};
    if (!has_keys || length < HEADER + TAG || memcmp(frame, start, sizeof start) != 0 ||
        !unseal(keys[FROM], frame, length)) {
        return false;
    }
    const int order = memcmp(frame + AT_COUNTER, last + AT_COUNTER, sizeof(struct count));
    if (order > 0 || last_length == 0) {
        answer_command(frame, length);
    }
    return order >= 0;
}

void manage(uint8_t *request, size_t length) {
    if (length > OFFER && request[0] == REQUEST_OFFER) {
        answer_offer(request + 1);
    } else if (length > 0 && request[0] == REQUEST_SEALED) {
        memmove(request, request + 1, length - 1);
        const bool is_answered = take_command(request, length - 1);
        reply(KIND_MANAGE, last, is_answered ? last_length : 0);
    } else {
        reply(KIND_MANAGE, last, 0);
    }
}
