// SpongeWrap, by the processor. A key of NULL is the module's own, which no software can read.

#include "runtime.h"

// The registers from r9 up.
struct job {
    const uint8_t *key, *associated, *associated_end, *input, *input_end;
    uint8_t *output, *tag;
};

// In entry.S.
uint16_t sancus_wrap(const struct job *job);
uint16_t sancus_unwrap(const struct job *job);

void mac(const uint8_t *key, const uint8_t *message, size_t length, uint8_t *tag) {
    sancus_wrap(&(struct job){key, message, message + length, tag, tag, tag, tag});
}

// The frame has its header and its text. It gives the length with the tag.
size_t seal(const uint8_t *key, uint8_t *frame, size_t text_length) {
    uint8_t *const text = frame + HEADER;
    uint8_t *const tag = text + text_length;
    sancus_wrap(&(struct job){key, frame, text, text, tag, text, tag});
    return HEADER + text_length + TAG;
}

// The frame has at least a header and a tag.
bool unseal(const uint8_t *key, uint8_t *frame, size_t length) {
    uint8_t *const text = frame + HEADER;
    uint8_t *const tag = frame + length - TAG;
    if (text != tag) {
        return sancus_unwrap(&(struct job){key, frame, text, text, tag, text, tag}) != 0;
    }
    // Sancus's core cannot unwrap an empty text. The time must not tell where tags differ.
    uint8_t expected[TAG] __attribute__((aligned(2)));
    volatile uint8_t difference = 0;
    mac(key, frame, HEADER, expected);
    for (size_t at = 0; at < TAG; at++) {
        difference |= expected[at] ^ tag[at];
    }
    return difference == 0;
}
