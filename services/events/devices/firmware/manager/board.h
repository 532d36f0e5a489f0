// What the event manager needs of a board.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "message.h"
#include "sizes.h"

// What the next call gives a module, of REQUEST_SIZE bytes, and what the last one gave back.
extern uint8_t *board_request;
extern const uint8_t *board_reply;

void board_start(void);

// Milliseconds, which wrap.
uint32_t board_now(void);

// Waits for the line, but no longer than this. It says whether there is something to read.
bool board_wait(uint16_t milliseconds);

void board_read(uint8_t *bytes, size_t length);

// What is written may be kept until the next wait or flush.
void board_write(const uint8_t *bytes, size_t length);
void board_flush(void);

// Reads a program of this length from the line, and starts it. It gives why not, or NULL.
const char *board_load(uint8_t slot, size_t length);

void board_unload(uint8_t slot);

// Calls a module, and gives the length of its reply, or CRASHED.
size_t board_call(uint8_t slot, enum kind kind, size_t length);
#define CRASHED SIZE_MAX

// An event is passing.
void board_mark(enum point point, const uint8_t *frame);

// Takes a module's own marks, and answers the bridge's request for all.
void board_keep_marks(const uint8_t *marks, size_t length);
void board_give_marks(bool goes_on);

// What the event manager offers in turn.
void line_send(enum kind kind, uint8_t slot, const void *bytes, size_t length);
void line_skip(size_t length);
