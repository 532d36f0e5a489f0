// The trusted application that a module runs in. OP-TEE checks the module's signature and maps it.
// This measures it as it lies in secure memory, and runs none of it until the keeper has the
// measurement. Whoever else opens a loader can give it only a key of their own.

#include <dlfcn.h>
#include <elf.h>
#include <malloc.h>
#include <pta_system.h>
#include <string.h>
#include <tee_api_defines_extensions.h>
#include <tee_internal_api.h>

#include "digest.h"
#include "sizes.h"

#define PAGE 0x1000
#define LARGEST_MODULE 0x200000

// What follows a module's one page of ELF headers; see `module.ld`. These count from its start.
struct head {
    uint64_t end, relocations, relocations_end, entry;
};

// As in the SDK's `trustzone/abi.rs`.
struct services {
    void *(*allocate)(size_t alignment, size_t size);
    void (*release)(void *memory);
    void (*random)(void *bytes, size_t length);
    void (*panic)(TEE_Result code);
};

static const struct services services = {memalign, free, TEE_GenerateRandom, TEE_Panic};

static struct call {
    const struct services *services;
    void *instance;
    uint8_t key[MODULE_KEY];
    uint32_t kind, milliseconds;
    size_t request_length, reply_length;
    uint8_t request[REQUEST_SIZE], reply[REPLY_SIZE];
} call;

// Whenever OP-TEE maps a library, it follows a pointer in the first symbol of this name that it
// finds. With this one here, that is never a module's.
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
uint64_t __init_fini_info[2];

static uint8_t *base;
static struct head head;
static uint8_t measurement[DIGEST];

// OP-TEE's `dlopen` would run the module's constructors.
static TEE_Result map_module(uintptr_t *address) {
    TEE_TASessionHandle system = TEE_HANDLE_NULL;
    TEE_UUID uuid = MODULE_UUID;
    char symbol[] = "samovar_head";
    TEE_Param open[TEE_NUM_PARAMS] = {{.memref = {&uuid, sizeof uuid}},
                                      {.value = {RTLD_NOW | RTLD_GLOBAL | RTLD_NODELETE, 0}}};
    TEE_Param find[TEE_NUM_PARAMS] = {open[0], {.memref = {symbol, sizeof symbol}}};
    const uint32_t in = TEE_PARAM_TYPE_MEMREF_INPUT;
    const uint32_t forever = TEE_TIMEOUT_INFINITE;
    TEE_Result result =
        TEE_OpenTASession(&(TEE_UUID)PTA_SYSTEM_UUID, forever, 0, NULL, &system, NULL);
    result = result
                 ?: TEE_InvokeTACommand(system, forever, PTA_SYSTEM_DLOPEN,
                                        TEE_PARAM_TYPES(in, TEE_PARAM_TYPE_VALUE_INPUT, 0, 0), open,
                                        NULL);
    result = result
                 ?: TEE_InvokeTACommand(system, forever, PTA_SYSTEM_DLSYM,
                                        TEE_PARAM_TYPES(in, in, TEE_PARAM_TYPE_VALUE_OUTPUT, 0),
                                        find, NULL);
    TEE_CloseTASession(system);
    *address = (uintptr_t)find[2].value.a << 32 | find[2].value.b;
    return result;
}

// No caller's memory is mapped meanwhile, so none can stand in for a part of the module.
static TEE_Result measure(void) {
    const uint32_t secure =
        TEE_MEMORY_ACCESS_READ | TEE_MEMORY_ACCESS_ANY_OWNER | TEE_MEMORY_ACCESS_SECURE;
    uintptr_t address = 0;
    const TEE_Result mapped = map_module(&address);
    uint8_t *const start = (uint8_t *)address;
    if (mapped != TEE_SUCCESS || address % PAGE != 0 ||
        TEE_CheckMemoryAccessRights(secure, start, PAGE) != TEE_SUCCESS) {
        return mapped ?: TEE_ERROR_BAD_FORMAT;
    }
    memcpy(&head, start, sizeof head);
    base = start - PAGE;
    if (head.end <= PAGE + sizeof head || head.end > LARGEST_MODULE ||
        TEE_CheckMemoryAccessRights(secure, base, head.end) != TEE_SUCCESS) {
        return TEE_ERROR_BAD_FORMAT;
    }
    return digest_of(base, head.end, NULL, 0, measurement);
}

// By a table that was measured. A false one harms only a module that has its own key.
static void relocate(void) {
    const Elf64_Rela *end = (const Elf64_Rela *)(base + head.relocations_end);
    for (const Elf64_Rela *it = (const Elf64_Rela *)(base + head.relocations); it < end; it++) {
        if (it->r_info != R_AARCH64_RELATIVE) {
            TEE_Panic(TEE_ERROR_BAD_FORMAT);
        }
        *(uint8_t **)(base + it->r_offset) = base + it->r_addend;
    }
}

// The module sees only copies of the normal world's memory.
static TEE_Result enter(TEE_Param params[TEE_NUM_PARAMS]) {
    const size_t length = params[1].memref.size;
    if (length > REQUEST_SIZE || params[2].memref.size < REPLY_SIZE) {
        return TEE_ERROR_BAD_PARAMETERS;
    }
    memcpy(call.request, params[1].memref.buffer, length);
    call.request_length = length;
    call.kind = params[0].value.a;
    call.milliseconds = params[0].value.b;
    ((void (*)(struct call *))(base + head.entry))(&call);
    memcpy(params[2].memref.buffer, call.reply, call.reply_length);
    params[2].memref.size = call.reply_length;
    return TEE_SUCCESS;
}

TEE_Result TA_CreateEntryPoint(void) { return TEE_SUCCESS; }

// To return would have OP-TEE's library run the module's destructors, which nothing has measured.
void TA_DestroyEntryPoint(void) { TEE_Panic(TEE_SUCCESS); }

TEE_Result TA_OpenSessionEntryPoint(uint32_t types, TEE_Param params[TEE_NUM_PARAMS] __unused,
                                    void **session __unused) {
    return types == 0 ? measure() : TEE_ERROR_BAD_PARAMETERS;
}

void TA_CloseSessionEntryPoint(void *session __unused) {}

TEE_Result TA_InvokeCommandEntryPoint(void *session __unused, uint32_t command, uint32_t types,
                                      TEE_Param params[TEE_NUM_PARAMS]) {
    const size_t size = params[0].memref.size;
    if (command == COMMAND_CALL && types == CALL_TYPES && call.services) {
        return enter(params);
    }
    if (command == COMMAND_MEASUREMENT && types == ONE_TYPE(MEMREF_OUTPUT) && size == DIGEST) {
        memcpy(params[0].memref.buffer, measurement, DIGEST);
        return TEE_SUCCESS;
    }
    if (command == COMMAND_KEY && types == ONE_TYPE(MEMREF_INPUT) && size == MODULE_KEY &&
        !call.services) {
        memcpy(call.key, params[0].memref.buffer, MODULE_KEY);
        call.services = &services;
        relocate();
        return TEE_SUCCESS;
    }
    return TEE_ERROR_BAD_PARAMETERS;
}
