// The event manager's board: Linux in the normal world. It is not trusted.

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tee_client_api.h>
#include <time.h>
#include <unistd.h>

#include "board.h"
#include "calls.h"
#include "init.h"

uint8_t *board_request;
const uint8_t *board_reply;

static int line;
static uint8_t wrapped_key[WRAPPED_KEY];

static TEEC_Context context;
static TEEC_SharedMemory request = {.size = REQUEST_SIZE, .flags = TEEC_MEM_INPUT};
static TEEC_SharedMemory reply = {.size = REPLY_SIZE, .flags = TEEC_MEM_OUTPUT};
static TEEC_Session sessions[SLOTS];
static bool is_open[SLOTS];

// System calls are slow here, so the line has a buffer each way.
static uint8_t input[0x8000], output[0x8000];
static size_t input_start, input_end, output_end;

void board_start(void) {
    line = init_system();
    const char *digits = getenv("wrapped_key");
    require(digits && strlen(digits) == 2UL * WRAPPED_KEY, "wrapped_key");
    for (size_t at = 0; at < WRAPPED_KEY; at++) {
        const char pair[] = {digits[2 * at], digits[2 * at + 1], 0};
        wrapped_key[at] = (uint8_t)strtoul(pair, NULL, 16);
    }
    require(TEEC_InitializeContext(NULL, &context) == TEEC_SUCCESS, "OP-TEE");
    require(TEEC_AllocateSharedMemory(&context, &request) == TEEC_SUCCESS &&
                TEEC_AllocateSharedMemory(&context, &reply) == TEEC_SUCCESS,
            "shared memory");
    board_request = request.buffer;
    board_reply = reply.buffer;
}

static uint32_t clock_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint32_t)(now.tv_sec * 1000 + now.tv_nsec / 1000000);
}

// It stands still while a module runs. One that is slow would otherwise find all its frames
// overdue at each call, and do nothing but send them again.
static uint32_t time_in_calls;
uint32_t board_now(void) { return clock_now() - time_in_calls; }

bool board_wait(uint16_t milliseconds) {
    if (input_start < input_end) {
        return true;
    }
    board_flush();
    return poll(&(struct pollfd){.fd = line, .events = POLLIN}, 1, milliseconds) > 0;
}

void board_read(uint8_t *bytes, size_t length) {
    while (length > 0) {
        if (input_start == input_end) {
            const ssize_t got = read(line, input, sizeof input);
            require(got > 0, "the line");
            input_start = 0;
            input_end = (size_t)got;
        }
        const size_t part = length < input_end - input_start ? length : input_end - input_start;
        memcpy(bytes, input + input_start, part);
        input_start += part;
        bytes += part;
        length -= part;
    }
}

void board_write(const uint8_t *bytes, size_t length) {
    while (length > 0) {
        if (output_end == sizeof output) {
            board_flush();
        }
        const size_t room = sizeof output - output_end;
        const size_t part = length < room ? length : room;
        memcpy(output + output_end, bytes, part);
        output_end += part;
        bytes += part;
        length -= part;
    }
}

void board_flush(void) {
    for (size_t at = 0; at < output_end;) {
        const ssize_t put = write(line, output + at, output_end - at);
        require(put > 0, "the line");
        at += (size_t)put;
    }
    output_end = 0;
}

// A program is the vendor's number, and then a signed file, which OP-TEE asks the supplicant for.
const char *board_load(uint8_t slot, size_t length) {
    uint16_t vendor = 0;
    if (length < sizeof vendor) {
        line_skip(length);
        return "it is no program for TrustZone";
    }
    board_read((uint8_t *)&vendor, sizeof vendor);
    FILE *file = fopen(MODULE_PATH, "wb");
    require(file, MODULE_PATH);
    for (size_t left = length - sizeof vendor; left > 0;) {
        const size_t part = left < REQUEST_SIZE ? left : REQUEST_SIZE;
        board_read(board_request, part);
        require(fwrite(board_request, part, 1, file) == 1, MODULE_PATH);
        left -= part;
    }
    require(fclose(file) == 0, MODULE_PATH);

    TEEC_Operation operation = {
        .paramTypes = TEEC_PARAM_TYPES(TEEC_MEMREF_TEMP_INPUT, TEEC_VALUE_INPUT, 0, 0),
        .params = {{.tmpref = {wrapped_key, sizeof wrapped_key}}, {.value = {vendor, 0}}},
    };
    const TEEC_Result result = TEEC_OpenSession(&context, &sessions[slot], &(TEEC_UUID)KEEPER_UUID,
                                                TEEC_LOGIN_PUBLIC, NULL, &operation, NULL);
    is_open[slot] = result == TEEC_SUCCESS;
    static char why[80];
    (void)snprintf(why, sizeof why, "OP-TEE would not load it (%#x); check its signature", result);
    return is_open[slot] ? NULL : why;
}

void board_unload(uint8_t slot) {
    if (is_open[slot]) {
        TEEC_CloseSession(&sessions[slot]);
        is_open[slot] = false;
    }
}

size_t board_call(uint8_t slot, enum kind kind, size_t length) {
    const uint32_t now = board_now();
    TEEC_Operation operation = {
        .paramTypes = TEEC_PARAM_TYPES(TEEC_VALUE_INPUT, TEEC_MEMREF_PARTIAL_INPUT,
                                       TEEC_MEMREF_PARTIAL_OUTPUT, 0),
        .params = {{.value = {kind, now}},
                   {.memref = {&request, length, 0}},
                   {.memref = {&reply, REPLY_SIZE, 0}}},
    };
    const TEEC_Result result = TEEC_InvokeCommand(&sessions[slot], COMMAND_CALL, &operation, NULL);
    time_in_calls = clock_now() - now;
    return result == TEEC_SUCCESS ? operation.params[2].memref.size : CRASHED;
}
