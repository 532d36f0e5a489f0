// What OP-TEE's kit asks of a trusted application. With no flags, each session is a new instance.
#pragma once

#include "calls.h"

#define TA_UUID KEEPER_UUID
#define TA_FLAGS 0
#define TA_STACK_SIZE 0x2000
#define TA_DATA_SIZE 0x8000
