// The memory that the event manager shares with the secure world.
#pragma once

#define REQUEST_SIZE 0x20000
#define REPLY_SIZE 0x40000

#define ROUTES 64
#define PARCELS_SIZE 0x100000
