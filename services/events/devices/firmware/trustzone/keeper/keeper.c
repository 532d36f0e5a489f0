// The trusted application that has the node's key. It starts a loader of its own, which no module
// has run in, and gives it the key for what that has measured. No module's code runs in here, so
// none can ask OP-TEE for this application's secret.

#include <pta_system.h>
#include <string.h>
#include <string_ext.h>
#include <tee_internal_api.h>

#include "digest.h"

static TEE_TASessionHandle loader = TEE_HANDLE_NULL;

static struct { uint8_t node[NODE_KEY], vendor[DIGEST], module[DIGEST]; } keys;

// The node's key is kept outside, under a pad that OP-TEE derives from the hardware's unique key,
// this application's UUID and a salt. One that was changed there gives keys that no deployer has.
static TEE_Result unwrap(const uint8_t *wrapped) {
    TEE_TASessionHandle system = TEE_HANDLE_NULL;
    TEE_Result result =
        TEE_OpenTASession(&(TEE_UUID)PTA_SYSTEM_UUID, TEE_TIMEOUT_INFINITE, 0, NULL, &system, NULL);
    if (result != TEE_SUCCESS) {
        return result;
    }
    uint8_t salt[SALT];
    memcpy(salt, wrapped, SALT);
    TEE_Param params[TEE_NUM_PARAMS] = {{.memref = {salt, SALT}},
                                        {.memref = {keys.node, NODE_KEY}}};
    const uint32_t types =
        TEE_PARAM_TYPES(TEE_PARAM_TYPE_MEMREF_INPUT, TEE_PARAM_TYPE_MEMREF_OUTPUT, 0, 0);
    result = TEE_InvokeTACommand(system, TEE_TIMEOUT_INFINITE, PTA_SYSTEM_DERIVE_TA_UNIQUE_KEY,
                                 types, params, NULL);
    TEE_CloseTASession(system);
    for (size_t at = 0; at < NODE_KEY; at++) {
        keys.node[at] ^= wrapped[SALT + at];
    }
    return result;
}

static TEE_Result tell_loader(enum command command, uint32_t types, void *bytes, size_t length) {
    TEE_Param params[TEE_NUM_PARAMS] = {{.memref = {bytes, length}}};
    return TEE_InvokeTACommand(loader, TEE_TIMEOUT_INFINITE, command, types, params, NULL);
}

static TEE_Result start(const uint8_t *wrapped, uint16_t vendor) {
    uint8_t measurement[DIGEST];
    TEE_Result result =
        TEE_OpenTASession(&(TEE_UUID)LOADER_UUID, TEE_TIMEOUT_INFINITE, 0, NULL, &loader, NULL);
    result =
        result ?: tell_loader(COMMAND_MEASUREMENT, ONE_TYPE(MEMREF_OUTPUT), measurement, DIGEST);
    result = result ?: unwrap(wrapped);
    result = result ?: digest_of(keys.node, NODE_KEY, &vendor, sizeof vendor, keys.vendor);
    result = result ?: digest_of(keys.vendor, DIGEST, measurement, DIGEST, keys.module);
    result = result ?: tell_loader(COMMAND_KEY, ONE_TYPE(MEMREF_INPUT), keys.module, MODULE_KEY);
    memzero_explicit(&keys, sizeof keys);
    return result;
}

TEE_Result TA_CreateEntryPoint(void) { return TEE_SUCCESS; }

void TA_DestroyEntryPoint(void) {}

TEE_Result TA_OpenSessionEntryPoint(uint32_t types, TEE_Param params[TEE_NUM_PARAMS],
                                    void **session __unused) {
    if (types != TEE_PARAM_TYPES(TEE_PARAM_TYPE_MEMREF_INPUT, TEE_PARAM_TYPE_VALUE_INPUT, 0, 0) ||
        params[0].memref.size != WRAPPED_KEY || !params[0].memref.buffer) {
        return TEE_ERROR_BAD_PARAMETERS;
    }
    const TEE_Result result = start(params[0].memref.buffer, (uint16_t)params[1].value.a);
    if (result != TEE_SUCCESS) {
        TEE_CloseTASession(loader);
    }
    return result;
}

void TA_CloseSessionEntryPoint(void *session __unused) { TEE_CloseTASession(loader); }

TEE_Result TA_InvokeCommandEntryPoint(void *session __unused, uint32_t command, uint32_t types,
                                      TEE_Param params[TEE_NUM_PARAMS]) {
    if (command != COMMAND_CALL || types != CALL_TYPES) {
        return TEE_ERROR_BAD_PARAMETERS;
    }
    return TEE_InvokeTACommand(loader, TEE_TIMEOUT_INFINITE, COMMAND_CALL, types, params, NULL);
}
