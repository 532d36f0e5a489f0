// How the event manager calls the keeper, and the keeper the loader.
#pragma once

#define SAMOVAR_UUID(last)                                                                         \
    {                                                                                              \
        0x5a3f0c71, 0x8e24, 0x4b6d, { 0x9a, 0x17, 0xc2, 0x5e, 0x40, 0xd8, 0x6b, last }             \
    }
#define KEEPER_UUID SAMOVAR_UUID(1)
#define LOADER_UUID SAMOVAR_UUID(2)

// Every module has this one. Its measurement tells it from others.
#define MODULE_UUID SAMOVAR_UUID(3)
#define MODULE_PATH "/lib/optee_armtz/5a3f0c71-8e24-4b6d-9a17-c25e40d86b03.ta"

#define DIGEST 32
#define NODE_KEY 32
#define SALT 16
#define WRAPPED_KEY (SALT + NODE_KEY)
#define MODULE_KEY 16

// A session with the keeper is one instance of a module. It is opened with the wrapped node key,
// and the vendor's number.
enum command {
    // To either: the kind and the milliseconds, the request, and the reply.
    COMMAND_CALL,
    // To the loader: the measurement comes out, and then the key goes in.
    COMMAND_MEASUREMENT,
    COMMAND_KEY,
};

// For the secure world.
#define CALL_TYPES                                                                                 \
    TEE_PARAM_TYPES(TEE_PARAM_TYPE_VALUE_INPUT, TEE_PARAM_TYPE_MEMREF_INPUT,                       \
                    TEE_PARAM_TYPE_MEMREF_OUTPUT, TEE_PARAM_TYPE_NONE)
#define ONE_TYPE(type) TEE_PARAM_TYPES(TEE_PARAM_TYPE_##type, 0, 0, 0)
