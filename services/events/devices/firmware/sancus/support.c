// What the compiler calls. Each program has its own copy, as a module must not leave its text.
// None of it takes a constant time.

#include <stdint.h>
#include <string.h>

void *memmove(void *to, const void *from, size_t length) {
    uint8_t *target = to;
    const uint8_t *source = from;
    if (target < source) {
        for (const uint8_t *end = source + length; source != end;) {
            *target++ = *source++;
        }
    } else {
        while (length-- > 0) {
            target[length] = source[length];
        }
    }
    return to;
}

void *memcpy(void *to, const void *from, size_t length) __attribute__((alias("memmove")));

void *memset(void *to, int byte, size_t length) {
    for (uint8_t *at = to; length > 0; length--) {
        *at++ = (uint8_t)byte;
    }
    return to;
}

int memcmp(const void *one, const void *other, size_t length) {
    int difference = 0;
    for (size_t at = 0; at < length && difference == 0; at++) {
        difference = ((const uint8_t *)one)[at] - ((const uint8_t *)other)[at];
    }
    return difference;
}

size_t strlen(const char *text) {
    size_t length = 0;
    while (text[length] != 0) {
        length++;
    }
    return length;
}

// The names are those of the MSP430's ABI.
#define HELPER(type, name, left, right, result)                                                    \
    type name(left a, right b) __asm__("__mspabi_" #name);                                         \
    type name(left a, right b) { return (type)(result); }

// The processor cannot multiply. `volatile` keeps the compiler from seeing that this does.
static uint32_t multiply(uint32_t one, volatile uint32_t other) {
    uint32_t product = 0;
    for (; other != 0; other >>= 1, one <<= 1) {
        product += other & 1 ? one : 0;
    }
    return product;
}

// The quotient, or else the remainder.
static uint32_t divide(uint32_t number, uint32_t divisor, int wants_quotient) {
    uint32_t rest = 0;
    for (int bit = 0; bit < 32; bit++) {
        const int overflows = (int32_t)rest < 0;
        rest = rest << 1 | ((int32_t)number < 0);
        number <<= 1;
        if (overflows || rest >= divisor) {
            rest -= divisor;
            number |= 1;
        }
    }
    return wants_quotient ? number : rest;
}

static uint32_t divide_signed(int32_t number, int32_t divisor, int wants_quotient) {
    const uint32_t size =
        divide(number < 0 ? -(uint32_t)number : (uint32_t)number,
               divisor < 0 ? -(uint32_t)divisor : (uint32_t)divisor, wants_quotient);
    return (number < 0) != (wants_quotient && divisor < 0) ? -size : size;
}

// To the left, or else to the right with `top` coming in.
static uint32_t shift(uint32_t value, volatile int count, int is_left, uint32_t top) {
    for (; count > 0; count--) {
        value = is_left ? value << 1 : value >> 1 | top;
    }
    return value;
}

HELPER(uint16_t, mpyi, uint16_t, uint16_t, multiply(a, b))
HELPER(uint32_t, mpyl, uint32_t, uint32_t, multiply(a, b))
HELPER(uint16_t, divu, uint16_t, uint16_t, divide(a, b, 1))
HELPER(uint16_t, remu, uint16_t, uint16_t, divide(a, b, 0))
HELPER(uint32_t, divul, uint32_t, uint32_t, divide(a, b, 1))
HELPER(uint32_t, remul, uint32_t, uint32_t, divide(a, b, 0))
HELPER(int16_t, divi, int16_t, int16_t, divide_signed(a, b, 1))
HELPER(int16_t, remi, int16_t, int16_t, divide_signed(a, b, 0))
HELPER(int32_t, divli, int32_t, int32_t, divide_signed(a, b, 1))
HELPER(int32_t, remli, int32_t, int32_t, divide_signed(a, b, 0))
HELPER(uint32_t, slll, uint32_t, uint8_t, shift(a, b, 1, 0))
HELPER(uint32_t, srll, uint32_t, uint8_t, shift(a, b, 0, 0))
HELPER(uint32_t, sral, uint32_t, uint8_t, shift(a, b, 0, a & 0x80000000))
