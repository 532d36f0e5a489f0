// What OP-TEE's kit asks of a trusted application. With no flags, each session is a new instance.
#pragma once

#include "calls.h"

#define TA_UUID LOADER_UUID
#define TA_FLAGS 0
#define TA_STACK_SIZE 0x20000
#define TA_DATA_SIZE 0x200000
