// The part of postcard that commands and replies use. Numbers are in LEB128.

#include "runtime.h"

bool is_damaged, is_too_long;

static const uint8_t *unread, *unread_end;
static uint8_t *start, *next, *limit;

void start_reading(const uint8_t *bytes, size_t length) {
    unread = bytes;
    unread_end = bytes + length;
    is_damaged = false;
}

// NULL if there are fewer.
const uint8_t *take(size_t length) {
    is_damaged |= length > (size_t)(unread_end - unread);
    if (is_damaged) {
        return NULL;
    }
    unread += length;
    return unread - length;
}

struct count take_count(void) {
    struct count count = {{0}};
    const uint8_t *byte = NULL;
    unsigned bit = 0;
    do {
        byte = take(1);
        for (uint8_t mask = 1; byte && mask != 0x80 && bit < 64; mask <<= 1, bit++) {
            count.bytes[7 - bit / 8] |= *byte & mask ? 1 << bit % 8 : 0;
        }
    } while (byte && *byte & 0x80);
    return count;
}

uint16_t take_number(void) {
    const struct count count = take_count();
    is_damaged |= memcmp(count.bytes, "\0\0\0\0\0", 6) != 0;
    return is_damaged ? 0 : (uint16_t)count.bytes[6] << 8 | count.bytes[7];
}

void start_writing(uint8_t *bytes, size_t room) {
    start = next = bytes;
    limit = bytes + room;
    is_too_long = false;
}

size_t written(void) { return (size_t)(next - start); }

static void put(uint8_t byte) {
    is_too_long |= next == limit;
    if (!is_too_long) {
        *next++ = byte;
    }
}

void put_count(const struct count *count) {
    struct count rest = *count;
    for (uint8_t more = 1; more;) {
        // Shifts it right by seven bits, which are left in `carried`.
        uint16_t carried = 0;
        more = 0;
        for (uint8_t *byte = rest.bytes; byte < rest.bytes + sizeof rest; byte++) {
            const uint8_t shifted = (uint8_t)(carried << 1 | *byte >> 7);
            carried = *byte & 0x7f;
            more |= *byte = shifted;
        }
        put((uint8_t)(carried | (more ? 0x80 : 0)));
    }
}

void put_number(uint16_t number) {
    for (; number > 0x7f; number >>= 7) {
        put((uint8_t)(number | 0x80));
    }
    put((uint8_t)number);
}

void put_bytes(const void *bytes, size_t length) {
    put_number(length);
    for (const uint8_t *byte = bytes; length > 0; length--) {
        put(*byte++);
    }
}

void put_text(const char *text) { put_bytes(text, strlen(text)); }
