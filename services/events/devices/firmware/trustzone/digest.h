// SHA-256, by OP-TEE.
#pragma once

#include <tee_internal_api.h>

#include "calls.h"

static inline TEE_Result digest_of(const void *first, size_t first_length, const void *second,
                                   size_t second_length, uint8_t digest[DIGEST]) {
    TEE_OperationHandle operation = TEE_HANDLE_NULL;
    TEE_Result result = TEE_AllocateOperation(&operation, TEE_ALG_SHA256, TEE_MODE_DIGEST, 0);
    if (result == TEE_SUCCESS) {
        size_t length = DIGEST;
        TEE_DigestUpdate(operation, first, first_length);
        result = TEE_DigestDoFinal(operation, second, second_length, digest, &length);
        TEE_FreeOperation(operation);
    }
    return result;
}
